import type { KeyboardEvent, ReactNode } from "react";
import type { Point } from "../layout/geometry";
import { usePreferences } from "../preferences";
import { track } from "../ui/track";
import classes from "./shell.module.css";

const sides = {
  panelWidth: {
    least: 320,
    usual: 420,
    grow: "ArrowLeft",
    shrink: "ArrowRight",
    most: () => innerWidth - 320,
    at: ({ x }: Point) => innerWidth - x,
  },
  drawerHeight: {
    least: 160,
    usual: 320,
    grow: "ArrowUp",
    shrink: "ArrowDown",
    most: () => innerHeight - 200,
    at: ({ y }: Point) => innerHeight - y,
  },
};

type Size = keyof typeof sides;

function Splitter({ size, label }: { size: Size; label: string }): ReactNode {
  const side = sides[size];
  const now = usePreferences((preferences) => preferences[size]);
  const resize = (to: number): void =>
    void usePreferences.setState({ [size]: Math.round(Math.max(side.least, Math.min(side.most(), to))) });
  return (
    <hr
      tabIndex={0}
      className={classes.splitter}
      title="Drag to resize. A double click switches between large and usual."
      aria-label={`Size of the ${label.toLowerCase()}`}
      aria-orientation={size === "panelWidth" ? "vertical" : "horizontal"}
      aria-valuenow={now}
      aria-valuemin={side.least}
      aria-valuemax={Math.max(now, side.most())}
      onPointerDown={(press) => {
        press.preventDefault();
        track(press, { move: (at) => resize(side.at(at)) });
      }}
      onDoubleClick={() => resize(now === side.usual ? side.usual * 1.75 : side.usual)}
      onKeyDown={({ key }) => (key === side.grow || key === side.shrink) && resize(now + (key === side.grow ? 32 : -32))}
    />
  );
}

interface Props {
  id: "panel" | "drawer";
  label: string;
  /** The preference that holds its size. Without one it is as large as its content. */
  size?: Size;
  onEscape: () => void;
  children: ReactNode;
}

/** The side panel or the drawer. */
export function Pane({ id, label, size, onEscape, children }: Props): ReactNode {
  const basis = usePreferences((preferences) => size && preferences[size]);
  const onKeyDown = (event: KeyboardEvent<HTMLElement>): void => {
    const target = event.target as HTMLElement;
    const closesItself = !event.currentTarget.contains(target) || target.dataset.mantineStopPropagation === "true"; // a list or menu is open
    if (event.key !== "Escape" || event.defaultPrevented || closesItself) return;
    event.preventDefault();
    onEscape();
  };
  return (
    <section id={id} aria-label={label} tabIndex={-1} className={classes[id]} style={{ flexBasis: basis }} onKeyDown={onKeyDown}>
      {children}
      {size && <Splitter size={size} label={label} />}
    </section>
  );
}
