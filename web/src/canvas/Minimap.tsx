import { useReactFlowStoreApi } from "@xyflow/react";
import { type PointerEvent, type ReactNode, useLayoutEffect, useMemo, useRef } from "react";
import { useScenes } from "../api/scene";
import { around, boundsOf, centreOf, type Point, rectOf } from "../layout/geometry";
import { track } from "../ui/track";
import classes from "./canvas.module.css";
import { centreOn } from "./viewport";

const [WIDTH, HEIGHT, MARGIN] = [150, 84, 8];
/** So that a lone card does not fill the map. */
const LARGEST_SCALE = 1 / 14;

/** React Flow's own map draws every node again in each frame of a pan. This one moves a single box. */
export function Minimap(): ReactNode {
  const nodes = useScenes(({ served }) => served?.nodes);
  const { shown, scale, path } = useMemo(() => {
    const rects = Object.values(nodes ?? {}).map(rectOf);
    const all = boundsOf(rects);
    const scale = Math.min(LARGEST_SCALE, (WIDTH - 2 * MARGIN) / all.width, (HEIGHT - 2 * MARGIN) / all.height);
    const path = rects.map(({ x, y, width, height }) => `M${x} ${y}h${width}v${height}h${-width}z`).join("");
    return { shown: around(centreOf(all), { width: WIDTH / scale, height: HEIGHT / scale }), scale, path };
  }, [nodes]);

  const box = useRef<HTMLDivElement>(null);
  const { viewportStore } = useReactFlowStoreApi();
  useLayoutEffect(() => {
    const place = (): void => {
      const { transform, width, height } = viewportStore.getState();
      const [x, y, zoom] = transform;
      const corner = `translate(${(-x / zoom - shown.x) * scale}px, ${(-y / zoom - shown.y) * scale}px)`;
      box.current?.style.setProperty(
        "transform",
        `${corner} scale(${((width / zoom) * scale) / WIDTH}, ${((height / zoom) * scale) / HEIGHT})`,
      );
    };
    place();
    return viewportStore.subscribe(place);
  }, [viewportStore, shown, scale]);

  const steer = (press: PointerEvent): void => {
    const { left, top } = press.currentTarget.getBoundingClientRect();
    const move = ({ x, y }: Point): void => centreOn({ x: shown.x + (x - left) / scale, y: shown.y + (y - top) / scale });
    move({ x: press.clientX, y: press.clientY });
    track(press, { move });
  };
  return (
    <div className={classes.map} style={{ width: WIDTH, height: HEIGHT }} onPointerDown={steer}>
      <svg viewBox={`${shown.x} ${shown.y} ${shown.width} ${shown.height}`} role="img" aria-label="Map of the group">
        <path d={path} />
      </svg>
      <div ref={box} />
    </div>
  );
}
