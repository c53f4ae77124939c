import dagre from "@dagrejs/dagre";
import type { Node, Scene, Wire } from "../api/model";
import { type Arrangement, wiresWithin } from "./arrangement";
import { loopBends } from "./commands";
import {
  around,
  boundsOf,
  distance,
  freePlace,
  minus,
  onGrid,
  overlaps,
  type Point,
  placesOf,
  plus,
  type Rect,
  rectOf,
  WIRE_LABEL,
} from "./geometry";

const GAP = 48;
/** What a loop and its label add to each side of a card, so that the card stays centred. */
const LOOP_ROOM = WIRE_LABEL.width + GAP;

interface Layout {
  rects: Map<string, Rect>;
  lines: Map<string, { bends: Point[]; labelIndex: number }>;
}

/** Leaves out the points at which a line runs straight on, except the one that carries the label. */
function bendsOf(from: Rect, points: Point[], to: Rect, label: Point): { bends: Point[]; labelIndex: number } {
  const inner = points.slice(1, -1).map(({ x, y }) => ({ x: Math.round(x), y: Math.round(y) }));
  const columns = [from.x + from.width / 2, ...inner.map(({ x }) => x), to.x + to.width / 2];
  const straight = (i: number): boolean =>
    Math.abs((columns[i] ?? 0) - (columns[i + 1] ?? 0)) < 1 && Math.abs((columns[i + 1] ?? 0) - (columns[i + 2] ?? 0)) < 1;
  const halfway =
    Math.abs(label.y - (from.y + from.height + to.y) / 2) < GAP / 4 || Math.abs(label.y - (to.y + to.height + from.y) / 2) < 1;
  if (inner.length === 1 && straight(0) && halfway) return { bends: [], labelIndex: 0 };
  const carrier = inner.reduce((a, b) => (distance(b, label) < distance(a, label) ? b : a));
  const bends = inner.filter((point, i) => point === carrier || !straight(i));
  return { bends, labelIndex: bends.indexOf(carrier) };
}

/** Lays out cards that are all connected, from top to bottom. */
function layOutConnected(nodes: Node[], wires: Wire[]): Layout {
  const graph = new dagre.graphlib.Graph({ multigraph: true }).setGraph({ rankdir: "TB", nodesep: GAP, edgesep: GAP / 2, ranksep: GAP });
  const loops = wires.filter(({ from, to }) => from.node === to.node);
  const links = wires.filter(({ from, to }) => from.node !== to.node);
  const loopsOf = (id: string): Wire[] => loops.filter(({ from }) => from.node === id);
  for (const node of nodes) {
    const { width, height } = rectOf(node);
    graph.setNode(node.id, { width: width + 2 * LOOP_ROOM * loopsOf(node.id).length, height });
  }
  for (const { id, from, to, failure } of links) {
    graph.setEdge(from.node, to.node, { ...WIRE_LABEL, labelpos: "c", weight: failure ? 1 : 8 }, id);
  }
  dagre.layout(graph);
  const rects = new Map(nodes.map((node) => [node.id, around(graph.node(node.id), rectOf(node))]));
  const rect = (id: string): Rect => rects.get(id) as Rect;
  const lines: Layout["lines"] = new Map();
  for (const { id, from, to } of links) {
    const line = graph.edge(from.node, to.node, id);
    lines.set(id, bendsOf(rect(from.node), line.points, rect(to.node), line));
  }
  for (const loop of loops) lines.set(loop.id, loopBends(rect(loop.from.node), loopsOf(loop.from.node).indexOf(loop)));
  return { rects, lines };
}

/** Splits cards into sets that have no connection between them. Each is laid out alone, which is also much quicker. */
function islands(nodes: Node[], wires: Wire[]): { nodes: Node[]; wires: Wire[] }[] {
  const graph = new dagre.graphlib.Graph();
  for (const node of nodes) graph.setNode(node.id, node);
  for (const { from, to } of wires) graph.setEdge(from.node, to.node);
  return dagre.graphlib.alg.components(graph).map((members) => {
    const ids = new Set(members);
    return { nodes: nodes.filter(({ id }) => ids.has(id)), wires: wires.filter(({ from }) => ids.has(from.node)) };
  });
}

const coveredBy = ({ rects, lines }: Layout): Rect =>
  boundsOf([...rects.values(), ...[...lines.values()].flatMap(({ bends }) => bends.map((bend) => around(bend, WIRE_LABEL)))]);

function moveBy(layout: Layout, by: Point, into: Layout): void {
  for (const [id, r] of layout.rects) into.rects.set(id, { ...r, ...plus(r, by) });
  for (const [id, line] of layout.lines) into.lines.set(id, { ...line, bends: line.bends.map((bend) => plus(bend, by)) });
}

/** Puts layouts side by side below a height, in rows that make the whole about as wide as a screen is. */
function pack(parts: Layout[], top: number, into: Layout): void {
  const boxes = parts.map(coveredBy);
  const rowWidth = Math.sqrt(2.5 * boxes.reduce((sum, { width, height }) => sum + (width + 2 * GAP) * (height + 2 * GAP), 0));
  let at = { x: 0, y: top };
  let bottom = top;
  for (const [i, box] of boxes.entries()) {
    if (at.x > 0 && at.x + box.width > rowWidth) at = { x: 0, y: bottom };
    moveBy(parts[i] as Layout, minus(at, box), into);
    bottom = Math.max(bottom, at.y + onGrid(box.height) + 2 * GAP);
    at = { x: at.x + onGrid(box.width) + 2 * GAP, y: at.y };
  }
}

/** Lays nodes out from top to bottom, below their labels, so that nothing overlaps and the rest of the group is left alone. */
export function tidy(scene: Scene, chosen: Node[]): Arrangement {
  const nodes = chosen.toSorted((a, b) => a.x - b.x || a.y - b.y);
  const wires = wiresWithin(scene, nodes);
  const whole: Layout = { rects: new Map(), lines: new Map() };
  const notes = nodes.filter(({ kind }) => kind === "LABEL");
  pack(
    notes.map((note) => ({ rects: new Map([[note.id, rectOf(note)]]), lines: new Map() })),
    0,
    whole,
  );
  const cards = islands(
    nodes.filter(({ kind }) => kind !== "LABEL"),
    wires,
  ).map((island) => layOutConnected(island.nodes, island.wires));
  pack(cards, notes.length > 0 ? onGrid(coveredBy(whole).height) + GAP : 0, whole);

  const before = boundsOf(nodes.map(rectOf));
  const touching = Object.values(scene.wires).filter(({ from, to }) => whole.rects.has(from.node) || whole.rects.has(to.node));
  const backdrops = Object.values(scene.nodes).filter((node) => node.kind === "LABEL" && overlaps(rectOf(node), before));
  const others = placesOf(scene, new Set([...nodes, ...touching, ...backdrops].map(({ id }) => id)));
  const box = coveredBy(whole);
  moveBy(whole, minus(freePlace({ ...box, x: before.x, y: before.y }, others), box), whole);
  return Object.fromEntries([
    ...[...whole.rects].map(([id, { x, y }]) => [id, { x, y }]),
    ...touching.map(({ id }) => [id, whole.lines.get(id) ?? { bends: [], labelIndex: 0 }]),
  ]);
}
