import type { Node, NodeKind, Scene, Wire } from "../api/model";
import { overlaps, placeOf } from "./geometry";

export const node = (id: string, x: number, y: number, kind: NodeKind = "PROCESSOR"): Node => ({ id, name: id, kind, x, y });

export const wire = (from: string, to: string, rest: Partial<Wire> = {}): Wire => ({
  id: `${from}-${to}`,
  name: "",
  from: { node: from },
  to: { node: to },
  relationships: ["success"],
  bends: [],
  labelIndex: 0,
  ...rest,
});

const byId = <T extends { id: string }>(parts: T[]): Record<string, T> => Object.fromEntries(parts.map((part) => [part.id, part]));

export const sceneOf = (nodes: Node[], wires: Wire[] = []): Scene => ({
  id: "g",
  version: 1,
  path: [],
  nodes: byId(nodes),
  wires: byId(wires),
});

/** The pairs of cards and connections' labels that cover each other. */
export function collisions(scene: Scene): string[] {
  const places = [...Object.keys(scene.nodes), ...Object.keys(scene.wires)].flatMap((id) => {
    const place = placeOf(scene, id);
    return place ? { id, place } : [];
  });
  return places.flatMap((a, i) => places.slice(i + 1).flatMap((b) => (overlaps(a.place, b.place) ? `${a.id} and ${b.id}` : [])));
}

/** Whole numbers below a bound, the same for each seed. */
export function seeded(seed: number): (below: number) => number {
  let state = seed;
  return (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
}
