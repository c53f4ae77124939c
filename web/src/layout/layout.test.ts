import { describe, expect, test } from "vitest";
import type { NodeKind } from "../api/model";
import { align, spaceEvenly } from "./align";
import { arranged, shifted } from "./arrangement";
import { centreOf, freePlace, nearestStretch, overlaps, rectOf, route } from "./geometry";
import { directions, neighbour } from "./neighbour";
import { snap, snapBend } from "./snap";
import { collisions, node, sceneOf, seeded, wire } from "./testing";
import { tidy } from "./tidy";

const kinds: NodeKind[] = ["PROCESSOR", "PROCESSOR", "PROCESSOR", "PROCESS_GROUP", "FUNNEL", "INPUT_PORT", "LABEL"];
const seeds = Array.from({ length: 40 }, (_, i) => i + 1);

function scrambled(seed: number) {
  const random = seeded(seed * 7919);
  const nodes = Array.from({ length: 2 + random(14) }, (_, i) => node(`n${i}`, random(900), random(600), kinds[random(kinds.length)]));
  const cards = nodes.filter(({ kind }) => kind !== "LABEL");
  const end = () => cards[random(cards.length)]?.id ?? "";
  const wires = cards.flatMap((_, i) =>
    random(5) ? wire(end(), end(), { id: `w${i}`, bends: [{ x: random(900), y: random(600) }] }) : [],
  );
  return { nodes, scene: sceneOf(nodes, wires) };
}

describe("snapping", () => {
  const card = rectOf(node("a", 100, 0));

  test("takes the middle of a neighbour within reach, and shows a guide", () => {
    expect(snap({ x: 255, y: 301, width: 48, height: 48 }, [card], 6)).toEqual({
      x: 252,
      y: 304,
      guides: [{ x: 276, y: 0, width: 0, height: 349 }],
    });
  });

  test("takes a side, or else the grid", () => {
    expect(snap({ x: 97, y: 301, width: 48, height: 48 }, [card], 6).x).toBe(100);
    expect(snap({ x: 133, y: 301, width: 48, height: 48 }, [card], 6)).toEqual({ x: 136, y: 304, guides: [] });
  });

  test("gives a bend a right angle", () => {
    const neighbours = [
      { x: 3, y: 5 },
      { x: 201, y: 399 },
    ];
    expect(snapBend({ x: 195, y: 11 }, neighbours, 12)).toEqual({ x: 201, y: 5 });
  });
});

describe("lines", () => {
  test("run straight between cards that face each other", () => {
    expect(route(rectOf(node("a", 0, 0)), [], rectOf(node("b", 100, 232)))).toEqual([
      { x: 226, y: 128 },
      { x: 226, y: 232 },
    ]);
  });

  test("meet a card at a right angle from a bend", () => {
    const points = route(rectOf(node("a", 0, 0)), [{ x: 600, y: 40 }], rectOf(node("f", 576, 300, "FUNNEL")));
    expect(points).toEqual([
      { x: 352, y: 40 },
      { x: 600, y: 40 },
      { x: 600, y: 300 },
    ]);
    expect(nearestStretch(points, { x: 590, y: 200 })).toBe(1);
  });

  test("keep their bends when both ends move, and not when one does", () => {
    const [a, b] = [node("a", 0, 0), node("b", 0, 400)];
    const scene = sceneOf([a, b], [wire("a", "b", { bends: [{ x: 9, y: 9 }] })]);
    expect(shifted(scene, [a, b], { x: 8, y: 0 })["a-b"]).toEqual({ bends: [{ x: 17, y: 9 }] });
    expect(shifted(scene, [a], { x: 8, y: 0 })).toEqual({ a: { x: 8, y: 0 } });
  });
});

test.each(seeds)("aligning and spacing never overlap (seed %i)", (seed) => {
  const { nodes } = scrambled(seed);
  for (const place of [align, spaceEvenly]) {
    for (const line of ["row", "column"] as const) expect(collisions(arranged(sceneOf(nodes), place(nodes, line)))).toEqual([]);
  }
  const column = Object.values(arranged(sceneOf(nodes), align(nodes, "column")).nodes);
  expect(new Set(column.map((card) => centreOf(rectOf(card)).x)).size).toBe(1);
});

test("spacing keeps the first and the last where there is room", () => {
  const moves = spaceEvenly([node("a", 0, 0), node("c", 0, 1000), node("b", 5, 150)], "column");
  expect(moves).toEqual({ a: { x: 0, y: 0 }, b: { x: 5, y: 500 }, c: { x: 0, y: 1000 } });
});

test.each(seeds)("a free place is free (seed %i)", (seed) => {
  const taken = scrambled(seed).nodes.map(rectOf);
  const wanted = rectOf(node("new", 300, 200));
  expect(taken.filter((rect) => overlaps({ ...wanted, ...freePlace(wanted, taken) }, rect))).toEqual([]);
});

describe("tidying", () => {
  test.each(seeds)("leaves no overlap (seed %i)", (seed) => {
    const { scene, nodes } = scrambled(seed);
    expect(collisions(arranged(scene, tidy(scene, nodes)))).toEqual([]);
  });

  test("puts a chain in one straight column", () => {
    const scene = sceneOf([node("c", 0, 0), node("a", 500, 90), node("b", 40, 40)], [wire("a", "b"), wire("b", "c")]);
    const { nodes, wires } = arranged(scene, tidy(scene, Object.values(scene.nodes)));
    expect(["a", "b", "c"].map((id) => [nodes[id]?.x, nodes[id]?.y])).toEqual([
      [0, 0],
      [0, 232],
      [0, 464],
    ]);
    expect(Object.values(wires).flatMap(({ bends }) => bends)).toEqual([]);
  });

  test("moves only the selection, and clear of the rest", () => {
    const chosen = [node("a", 0, 0), node("b", 400, 0)];
    const scene = sceneOf([...chosen, node("other", 0, 232)], [wire("a", "b")]);
    const moves = tidy(scene, chosen);
    expect(moves).not.toHaveProperty("other");
    expect(collisions(arranged(scene, moves))).toEqual([]);
  });
});

test("arrows follow connections, and else go to the nearest card", () => {
  const scene = sceneOf([node("a", 0, 0), node("b", 0, 464), node("aside", 600, 0)], [wire("a", "b")]);
  const go = (from: string, key: string) => neighbour(scene, from, directions[key] ?? { x: 0, y: 0 });
  expect([go("a", "ArrowDown"), go("a-b", "ArrowDown"), go("a", "ArrowRight"), go("a", "ArrowUp")]).toEqual([
    "a-b",
    "b",
    "aside",
    undefined,
  ]);
});
