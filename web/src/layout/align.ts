import type { Node } from "../api/model";
import type { Arrangement } from "./arrangement";
import { boundsOf, centreOf, onGrid, type Rect, rectOf, WIRE_LABEL } from "./geometry";

export type Line = "row" | "column";

const axes = {
  row: { along: "x", length: "width", across: "y", breadth: "height" },
  column: { along: "y", length: "height", across: "x", breadth: "width" },
} as const;

/** The room between two cards in a line, which a connection's label fits into. */
export const gaps: Record<Line, number> = { row: WIRE_LABEL.width + 48, column: WIRE_LABEL.height + 48 };

function inOrder(nodes: Node[], line: Line): (Rect & { id: string })[] {
  const { along, across } = axes[line];
  const rects = nodes.map((node) => ({ ...rectOf(node), id: node.id }));
  return rects.sort((a, b) => centreOf(a)[along] - centreOf(b)[along] || a[across] - b[across]);
}

/** Puts the middles of nodes in one line, in their order, and pushes apart those that would be too close. */
export function align(nodes: Node[], line: Line): Arrangement {
  const { along, length, across, breadth } = axes[line];
  const rects = inOrder(nodes, line);
  const middle = onGrid(centreOf(boundsOf(rects))[across]);
  let free = Number.NEGATIVE_INFINITY;
  return Object.fromEntries(
    rects.map((r) => {
      const start = Math.max(r[along], free);
      free = start + r[length] + gaps[line];
      return [r.id, { x: r.x, y: r.y, [along]: start, [across]: middle - r[breadth] / 2 }];
    }),
  );
}

/** Leaves the same room between nodes, from the first to the last. It takes more room if they would be too close. */
export function spaceEvenly(nodes: Node[], line: Line): Arrangement {
  const { along, length } = axes[line];
  const rects = inOrder(nodes, line);
  const all = boundsOf(rects);
  const room = all[length] - rects.reduce((sum, r) => sum + r[length], 0);
  const gap = Math.max(gaps[line], Math.round(room / (rects.length - 1)));
  let free = all[along];
  return Object.fromEntries(
    rects.map((r) => {
      const start = free;
      free += r[length] + gap;
      return [r.id, { x: r.x, y: r.y, [along]: start }];
    }),
  );
}
