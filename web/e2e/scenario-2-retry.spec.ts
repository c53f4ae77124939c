import { loadWithoutHeader, queued } from "./data";
import { expect, test } from "./fixture";
import { filesIn, tutorial } from "./server";

const BUDGET = 9;

test("scenario 2: find why the file failed, fix the reader, and retry", async ({ desk, server, page }) => {
  const group = await loadWithoutHeader(server);
  server.feed("csv-to-json");
  await server.startFlow(group);
  await desk.open(group);
  await expect(desk.card("Convert CSV to JSON")).toHaveAccessibleName(/1 problem/);
  await desk.restartServer();

  await desk.card("Convert CSV to JSON").getByRole("button", { name: "Show 1 problem" }).click();
  const problem = desk.drawer.getByRole("region", { name: "Problem" });
  await expect(problem.locator("dl > div")).toHaveText(["File inventory.csv", "Line 1", "Field quantity", "Value quantity"]);
  await expect(problem.locator('.cm-line[aria-current="true"]')).toHaveText("store,item,quantity");

  await problem.getByRole("button", { name: "Edit CSV reader" }).click();
  await desk.panel.getByRole("switch", { name: "Treat First Line as Header" }).click({ force: true }); // its track lies over it
  await desk.panel.getByRole("button", { name: "Apply" }).click();
  await expect(desk.panel.getByText("No changes to apply.")).toBeVisible();
  await problem.getByRole("button", { name: "Retry", disabled: false }).click();
  await expect(page.getByText("Retried 1 FlowFile")).toBeVisible();

  await expect.poll(() => filesIn(server.path("out"))).toEqual(filesIn(tutorial("csv-to-json", "expected")));
  await queued(server, 0);
  console.log(`Scenario 2: ${desk.clicks} clicks of ${BUDGET}`);
  expect(desk.clicks).toBeLessThanOrEqual(BUDGET);
});
