import { collisions } from "../src/layout/testing";
import { Desk, expect, test } from "./fixture";
import type { Json } from "./server";

test("scenario 7: tidy, copy, delete, reload and undo three times", async ({ desk, server, page, context }) => {
  const group = await server.load("csv-to-json", ({ flowContents }) => {
    for (const [i, part] of [...flowContents.processors, ...flowContents.funnels].entries())
      part.position = { x: (i * 370) % 600, y: (i * 90) % 250 };
  });
  const whole = async (): Promise<Json[]> => {
    const definition = await server.ask("GET /process-groups/root/download");
    const scenes = await Promise.all(["root", group].map(server.canvas));
    return [definition, ...scenes.map(({ nodes, wires }) => ({ nodes, wires }))];
  };
  const before = await whole();
  expect(collisions(await server.canvas(group))).not.toEqual([]);
  await desk.open(group);
  const other = await new Desk(await context.newPage(), server).watch();
  await other.open(group);
  const placeIn = (window: Desk): Promise<string> =>
    window
      .card("Get CSV files")
      .locator("..")
      .evaluate(({ style }) => `${style.left} ${style.top}`);
  const scrambled = await placeIn(other);
  const groups = (window: Desk) => window.canvas.getByRole("group", { name: /^csv-to-json/ });

  await desk.canvas.click({ button: "right", position: { x: 40, y: 40 } });
  await page.getByRole("menuitem", { name: "Tidy" }).click();
  await expect.poll(async () => collisions(await server.canvas(group))).toEqual([]);
  await expect.poll(() => placeIn(other)).toBe(await placeIn(desk));
  expect(await placeIn(other)).not.toBe(scrambled);

  await page.getByRole("navigation", { name: "Process groups" }).getByRole("link").first().click();
  await other.open("root");
  await desk.menu("csv-to-json", "Duplicate");
  await page.getByRole("menuitem", { name: "Share the parameters" }).click();
  await expect(groups(other)).toHaveCount(2);
  expect(collisions(await server.canvas())).toEqual([]);

  await desk.menu("csv-to-json", "Delete");
  await expect(other.card("csv-to-json")).toBeHidden();
  await expect(groups(other)).toHaveCount(1);

  await page.reload();
  const undo = page.getByRole("button", { name: "Undo" });
  await undo.click();
  await expect(groups(other)).toHaveCount(2);
  await undo.click();
  await expect(groups(other)).toHaveCount(1);
  await other.open(group);
  await undo.click();
  await expect.poll(() => placeIn(other)).toBe(scrambled);

  expect(await whole()).toEqual(before);
  expect(other.faults).toEqual([]);
  console.log(`Scenario 7: ${desk.clicks} clicks`);
  expect(desk.clicks).toBeLessThanOrEqual(14);
});
