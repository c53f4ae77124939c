import { boundsOf, onGrid, type Point, type Rect } from "./geometry";

/** A line that shows what has snapped to what. It has no width or no height. */
export type Guide = Rect;

type Axis = "x" | "y";

const lengthOn = (r: Rect, axis: Axis): number => (axis === "x" ? r.width : r.height);

/** The middle comes first, so that of two equally near it wins, and a connection runs straight. */
const SHARES = [0.5, 0, 1];

function snapAxis(moving: Rect, others: Rect[], axis: Axis, reach: number): { start: number; guide?: Guide } {
  let best: { offset: number; line: number; other: Rect } | undefined;
  for (const share of SHARES) {
    for (const other of others) {
      const line = other[axis] + lengthOn(other, axis) * share;
      const offset = line - (moving[axis] + lengthOn(moving, axis) * share);
      if (Math.abs(offset) <= reach && (!best || Math.abs(offset) < Math.abs(best.offset))) best = { offset, line, other };
    }
  }
  if (!best) return { start: onGrid(moving[axis]) };
  const both = boundsOf([moving, best.other]);
  return { start: moving[axis] + best.offset, guide: { ...both, [axis]: best.line, [axis === "x" ? "width" : "height"]: 0 } };
}

/** Where a rectangle settles: in line with the middle or a side of another within reach, else on the grid. */
export function snap(moving: Rect, others: Rect[], reach: number): Point & { guides: Guide[] } {
  const [x, y] = [snapAxis(moving, others, "x", reach), snapAxis(moving, others, "y", reach)];
  return { x: x.start, y: y.start, guides: [x.guide, y.guide].filter((guide) => guide !== undefined) };
}

/** Where a bend settles: at a right angle to a neighbour within reach, else on the grid. */
export function snapBend(bend: Point, neighbours: Point[], reach: number): Point {
  const dot = (p: Point): Rect => ({ x: p.x, y: p.y, width: 0, height: 0 });
  const { x, y } = snap(dot(bend), neighbours.map(dot), reach);
  return { x, y };
}
