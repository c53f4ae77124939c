import { expect, test } from "./fixture";
import type { Json } from "./server";

const ROUNDS = 9;

const median = (values: number[]): number => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0);

test("a form with 30 expressions", async ({ desk, server, page }) => {
  const group = await server.load("csv-to-json", ({ flowContents }) => {
    const { properties } = flowContents.processors.find(({ name }: Json) => name === "Rename to .json");
    for (let i = 1; i < 30; i++) properties[`part.${i}`] = `\${filename:substringBefore('.'):append('${i}')}`;
  });
  const { id } = await server.node(group, "Rename to .json");
  await desk.open(group);
  const devTools = await page.context().newCDPSession(page);
  await devTools.send("Performance.enable", { timeDomain: "threadTicks" });
  const busy = async (): Promise<number> =>
    1000 * ((await devTools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")?.value ?? 0);

  const rounds: { wall: number; busy: number }[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const before = await busy();
    const wall = await page.evaluate(async (hash) => {
      const start = performance.now();
      location.hash = hash;
      while (!document.querySelector("#panel .cm-content")) await new Promise(requestAnimationFrame);
      await new Promise((painted) => setTimeout(painted));
      return performance.now() - start;
    }, `#/process-groups/${group}?select=${id}`);
    rounds.push({ wall, busy: (await busy()) - before });
    await expect(desk.panel.getByRole("status", { name: /^Result of/ }).filter({ hasText: "needs a sample" })).toHaveCount(30);
    await page.goBack();
    await expect(desk.panel).toBeHidden();
  }
  const [wall, work] = [median(rounds.map((one) => one.wall)), median(rounds.map((one) => one.busy))];
  console.log(`A form with 30 expressions shows in ${wall} ms, and the page works for ${work} ms (median of ${ROUNDS}; target 100 ms)`);
});
