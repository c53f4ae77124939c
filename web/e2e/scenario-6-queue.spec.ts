import { readFileSync } from "node:fs";
import { expect, middleOf, test } from "./fixture";
import { filesIn, tutorial } from "./server";

const BUDGET = 6;

test("scenario 6: drop a flow, start it, and read the file that waits at the funnel", async ({ desk, server, page }) => {
  server.feed("unzip");
  await desk.open();

  const browser = await page.context().newCDPSession(page);
  const drag = { ...(await middleOf(desk.canvas)), data: { items: [], files: [tutorial("unzip", "flow.json")], dragOperationsMask: 1 } };
  for (const type of ["dragEnter", "dragOver", "drop"] as const) await browser.send("Input.dispatchDragEvent", { type, ...drag });
  desk.clicks++; // the drag began outside the page

  await desk.menu("unzip", "Start");
  await expect.poll(() => filesIn(server.path("out"))).toEqual(filesIn(tutorial("unzip", "expected")));
  await desk.card("unzip").dblclick({ position: { x: 24, y: 12 } });
  await desk.wire("Pick zip archives", "Funnel").click();

  const text = readFileSync(tutorial("unzip", "in/notes.txt"), "utf8").trim();
  await expect(desk.drawer.getByRole("textbox", { name: "Content as text" })).toHaveText(text);
  await expect(desk.drawer.getByRole("row", { name: "filename notes.txt" })).toBeVisible();
  await expect(desk.drawer.getByRole("row", { name: "mime.type text/plain" })).toBeVisible();

  console.log(`Scenario 6: ${desk.clicks} clicks of ${BUDGET}`);
  expect(desk.clicks).toBeLessThanOrEqual(BUDGET);
});
