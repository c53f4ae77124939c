import type { Node, NodeKind, Scene, Wire } from "../api/model";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Rect = Point & Size;

export const GRID = 8;

/** NiFi's sizes, so that imported layouts hold. A label's is that of a new one. */
export const sizes: Record<NodeKind, Size> = {
  PROCESSOR: { width: 352, height: 128 },
  PROCESS_GROUP: { width: 384, height: 176 },
  REMOTE_PROCESS_GROUP: { width: 384, height: 176 },
  INPUT_PORT: { width: 240, height: 48 },
  OUTPUT_PORT: { width: 240, height: 48 },
  FUNNEL: { width: 48, height: 48 },
  LABEL: { width: 352, height: 96 },
};

/** The most that a connection's label takes. */
export const WIRE_LABEL: Size = { width: 224, height: 56 };

export const rectOf = ({ x, y, kind, width, height }: Node): Rect => ({
  x,
  y,
  width: width || sizes[kind].width,
  height: height || sizes[kind].height,
});

export const onGrid = (n: number): number => Math.round(n / GRID) * GRID + 0; // never -0

export const plus = (a: Point, b: Point): Point => ({ x: a.x + b.x, y: a.y + b.y });

export const minus = (a: Point, b: Point): Point => ({ x: a.x - b.x, y: a.y - b.y });

export const distance = (a: Point, b: Point): number => Math.hypot(a.x - b.x, a.y - b.y);

export const between = (a: Point, b: Point): Point => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });

export const centreOf = (r: Rect): Point => ({ x: r.x + r.width / 2, y: r.y + r.height / 2 });

export const around = ({ x, y }: Point, { width, height }: Size): Rect => ({ x: x - width / 2, y: y - height / 2, width, height });

export const overlaps = (a: Rect, b: Rect, gap = 0): boolean =>
  a.x < b.x + b.width + gap && b.x < a.x + a.width + gap && a.y < b.y + b.height + gap && b.y < a.y + a.height + gap;

export const contains = (r: Rect, p: Point): boolean => p.x >= r.x && p.x <= r.x + r.width && p.y >= r.y && p.y <= r.y + r.height;

export const encloses = (outer: Rect, inner: Rect): boolean =>
  contains(outer, inner) && contains(outer, { x: inner.x + inner.width, y: inner.y + inner.height });

/** The smallest rectangle around some rectangles and points. Around nothing, it is empty and at the origin. */
export function boundsOf(shapes: (Point & Partial<Size>)[]): Rect {
  const first = shapes[0] ?? { x: 0, y: 0 };
  let [left, top, right, bottom] = [first.x, first.y, first.x, first.y];
  for (const { x, y, width = 0, height = 0 } of shapes) {
    [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x + width), Math.max(bottom, y + height)];
  }
  return { x: left, y: top, width: right - left, height: bottom - top };
}

/** A line keeps this far from a card's corners if it can. */
const INSET = 12;

/** Where a line from a point meets a rectangle: at a right angle if it can, else on its way to the centre. */
function meet(r: Rect, p: Point): Point {
  const c = centreOf(r);
  const { x: dx, y: dy } = minus(p, c);
  if (r.width === 0) return c;
  if (contains(r, p)) return p;
  if (Math.abs(dx) <= r.width / 2 - INSET) return { x: p.x, y: c.y + (Math.sign(dy) * r.height) / 2 };
  if (Math.abs(dy) <= r.height / 2 - INSET) return { x: c.x + (Math.sign(dx) * r.width) / 2, y: p.y };
  const share = Math.min(r.width / 2 / Math.abs(dx), r.height / 2 / Math.abs(dy));
  return { x: c.x + dx * share, y: c.y + dy * share };
}

/** The points of a line from one rectangle through some bends to another. */
export function route(from: Rect, bends: Point[], to: Rect): Point[] {
  const [first, last] = [bends[0], bends.at(-1)];
  if (first && last) return [meet(from, first), ...bends, meet(to, last)];
  const corner = { x: Math.max(from.x, to.x), y: Math.max(from.y, to.y) };
  const opposite = { x: Math.min(from.x + from.width, to.x + to.width), y: Math.min(from.y + from.height, to.y + to.height) };
  const facing = opposite.x - corner.x >= 2 * INSET || opposite.y - corner.y >= 2 * INSET;
  if (facing) return [meet(from, between(corner, opposite)), meet(to, between(corner, opposite))];
  return [meet(from, centreOf(to)), meet(to, centreOf(from))];
}

/** The points of a connection's line, or none if the scene lacks one of its ends. */
export function routeOf(scene: Scene, wire: Wire): Point[] {
  const [from, to] = [scene.nodes[wire.from.node], scene.nodes[wire.to.node]];
  return from && to ? route(rectOf(from), wire.bends, rectOf(to)) : [];
}

/** The bend that carries a connection's label, if it has any. */
export const labelBend = (wire: Wire): number => Math.max(0, Math.min(wire.labelIndex, wire.bends.length - 1));

/** The centre of a connection's label. */
export function labelPoint(wire: Wire, points: Point[]): Point {
  const [start = { x: 0, y: 0 }, end = start] = points;
  return wire.bends[labelBend(wire)] ?? between(start, end);
}

/** What a node or a connection's label covers. */
export function placeOf(scene: Scene, id: string): Rect | undefined {
  const [node, wire] = [scene.nodes[id], scene.wires[id]];
  return node ? rectOf(node) : wire && around(labelPoint(wire, routeOf(scene, wire)), WIRE_LABEL);
}

/** What the cards and the connections' labels of a group cover, less those with some ids. */
export const placesOf = (scene: Scene, except: ReadonlySet<string> = new Set()): Rect[] =>
  [...Object.keys(scene.nodes), ...Object.keys(scene.wires)].flatMap((id) => (except.has(id) ? [] : (placeOf(scene, id) ?? [])));

/** The index of the stretch of a line that passes nearest to a point. */
export function nearestStretch(points: Point[], p: Point): number {
  const gaps = points.slice(1).map((b, i) => {
    const a = points[i] as Point;
    const along = ((p.x - a.x) * (b.x - a.x) + (p.y - a.y) * (b.y - a.y)) / (distance(a, b) ** 2 || 1);
    const share = Math.max(0, Math.min(1, along));
    return distance(p, { x: a.x + (b.x - a.x) * share, y: a.y + (b.y - a.y) * share });
  });
  return gaps.indexOf(Math.min(...gaps));
}

/** The place nearest to a wanted one that keeps a gap from all that is taken. */
export function freePlace(wanted: Rect, taken: Rect[], gap = 3 * GRID): Point {
  const beside = (r: Rect): Point[] => [
    { x: r.x + r.width + gap + GRID, y: wanted.y },
    { x: wanted.x, y: r.y + r.height + gap + GRID },
    { x: r.x - wanted.width - gap - GRID, y: wanted.y },
    { x: wanted.x, y: r.y - wanted.height - gap - GRID },
  ];
  const candidates = [wanted, ...taken.flatMap(beside)].map(({ x, y }) => ({ x: onGrid(x), y: onGrid(y) }));
  candidates.sort((a, b) => distance(a, wanted) - distance(b, wanted));
  return candidates.find((p) => !taken.some((r) => overlaps({ ...wanted, ...p }, r, gap))) as Point; // the one beyond the last is free
}
