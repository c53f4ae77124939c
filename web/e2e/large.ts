import { randomUUID } from "node:crypto";
import type { Server } from "./server";

const [COLUMNS, ROWS] = [20, 25];

/** Adds a group of 500 processors and 500 connections: 20 chains of 25, each fed every second once started. */
export async function largeGroup(server: Server): Promise<string> {
  const group = randomUUID();
  const steps: [string, unknown][] = [
    ["POST /process-groups/root/process-groups", { component: { id: group, name: "Large", position: { x: 0, y: 600 } } }],
  ];
  const add = (collection: string, component: object): number => steps.push([`POST /process-groups/${group}/${collection}`, { component }]);
  for (let column = 0; column < COLUMNS; column++) {
    const ids = Array.from({ length: ROWS }, () => randomUUID());
    for (const [row, id] of ids.entries()) {
      const [type, config] =
        row === 0
          ? ["GenerateFlowFile", { schedulingPeriod: "1 sec" }]
          : ["UpdateAttribute", { properties: { step: `${row}` }, autoTerminatedRelationships: row === ROWS - 1 ? ["success"] : [] }];
      add("processors", { id, type, config, name: `Step ${column + 1}.${row + 1}`, position: { x: column * 520, y: row * 232 } });
    }
    const link = (from: number, to: number, bends: object[] = []): number =>
      add("connections", { source: { id: ids[from] }, destination: { id: ids[to] }, selectedRelationships: ["success"], bends });
    for (let row = 1; row < ROWS; row++) link(row - 1, row);
    link(
      0,
      2,
      [64, 528].map((y) => ({ x: column * 520 + 436, y })),
    );
  }
  await server.edit(...steps);
  return group;
}
