import type { Scene } from "../api/model";
import { centreOf, distance, minus, type Point, placeOf } from "./geometry";

export const directions: Record<string, Point> = {
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
};

/** The part that an arrow key leads to from another: a connected one in that direction if there is any, else the nearest card. */
export function neighbour(scene: Scene, id: string, direction: Point): string | undefined {
  const middle = (of: string): Point => centreOf(placeOf(scene, of) ?? { x: 0, y: 0, width: 0, height: 0 });
  const best = (ids: string[]): string | undefined =>
    ids
      .map((other) => {
        const { x, y } = minus(middle(other), middle(id));
        return { other, ahead: x * direction.x + y * direction.y, aside: Math.abs(x * direction.y - y * direction.x) };
      })
      .filter(({ ahead, aside }) => ahead > aside / 3)
      .sort((a, b) => a.ahead + 3 * a.aside - (b.ahead + 3 * b.aside))[0]?.other;
  const wire = scene.wires[id];
  const attached = Object.values(scene.wires).filter(({ from, to }) => from.node === id || to.node === id);
  return best(wire ? [wire.from.node, wire.to.node] : attached.map((other) => other.id)) ?? best(Object.keys(scene.nodes));
}

/** The card nearest to a point. */
export function nearest(scene: Scene, point: Point): string | undefined {
  const gap = (id: string): number => distance(point, centreOf(placeOf(scene, id) ?? { ...point, width: 0, height: 0 }));
  return Object.keys(scene.nodes).sort((a, b) => gap(a) - gap(b))[0];
}
