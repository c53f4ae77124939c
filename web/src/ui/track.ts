import type { Point } from "../layout/geometry";

/** A press that moves less than this many pixels is a click. */
const SLACK = 4;

interface Drag {
  move: (at: Point) => void;
  drop?: (at: Point) => void;
  /** Escape was pressed, or the browser took the pointer. */
  cancel?: () => void;
}

/** Follows a press of the main button in the window's coordinates, if it becomes a drag. No click follows a drag. */
export function track(press: { button: number; clientX: number; clientY: number }, drag: Drag): void {
  if (press.button !== 0) return;
  const listening = new AbortController();
  const options = { signal: listening.signal, capture: true };
  let moved = false;
  const end = (then?: () => void): void => {
    listening.abort();
    if (!moved) return;
    addEventListener("click", (click) => click.stopPropagation(), { capture: true, once: true, signal: AbortSignal.timeout(50) });
    then?.();
  };
  const move = ({ clientX: x, clientY: y }: PointerEvent): void => {
    moved ||= Math.hypot(x - press.clientX, y - press.clientY) > SLACK;
    if (moved) drag.move({ x, y });
  };
  const giveUp = (event: KeyboardEvent): void => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    end(drag.cancel);
  };
  addEventListener("pointermove", move, options);
  addEventListener("pointerup", ({ clientX: x, clientY: y }) => end(() => drag.drop?.({ x, y })), options);
  addEventListener("pointercancel", () => end(drag.cancel), options);
  addEventListener("keydown", giveUp, options);
}
