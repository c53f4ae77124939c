import { button, dataMenu, MARKUP, put, queued, rowOf } from "./data";
import { expect, test } from "./fixture";

test("a problem is pushed and counted, and leads to its line, its queue and back", async ({ desk, server, page }) => {
  const group = await server.load("csv-to-json");
  await server.startFlow(group);
  await desk.open(group);
  await dataMenu(desk, "Write JSON files", "View problems");
  await expect(desk.drawer).toContainText("No problems in this processor");

  const header = "store,item,quantity\n";
  put(server, { "long.csv": `${header}${"North,Saw,1\n".repeat(1500)}North,Saw,12a\n` });
  await button(desk, "Show 1 problem elsewhere").click();
  const problem = desk.drawer.getByRole("region", { name: "Problem" });
  await expect(problem.locator("dl > div")).toHaveText(["File long.csv", "Line 1,502", "Field quantity", "Value 12a"]);
  await expect(problem.locator('.cm-line[aria-current="true"]')).toHaveText("North,Saw,12a");

  put(server, { [MARKUP]: `${header}North,Saw,${MARKUP}\n`, "unclosed.csv": `${header}"North` });
  await expect(rowOf(desk, "Problems", "not an int")).toContainText("2×");
  await expect(rowOf(desk, "Problems", "Convert CSV to JSON")).toHaveCount(2);
  await expect(problem).toContainText("File long.csv");
  await button(desk, "Show the latest").click();
  await expect(problem.getByRole("definition").last()).toHaveText(MARKUP);
  await expect(problem.locator('.cm-line[aria-current="true"]')).toContainText(MARKUP);
  await desk.audit();

  await button(desk, "Convert CSV to JSON").click();
  await expect(desk.card("Convert CSV to JSON")).toHaveAttribute("aria-current", "true");
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 1024, height: 768 });
  await problem.getByLabel("One of the latest FlowFiles").selectOption("long.csv");
  await expect(problem.getByRole("group", { name: "Message" })).toContainText('line 1502, field "quantity"');
  await desk.audit();
  await button(desk, "Show queue").click();
  await expect(desk.drawer.getByRole("group", { name: "Why it failed" })).toContainText("Failed in Convert CSV to JSON: line 1502");
  await button(desk, "Attributes").click();
  await expect(desk.drawer.getByRole("row", { name: "filename long.csv" })).toHaveCount(1);
  await desk.audit();
  await button(desk, "Show the problem").click();
  await expect(problem).toContainText("Line 1,502");

  await button(desk, "Retry 2").click();
  await expect(rowOf(desk, "Problems", "not an int")).toContainText("4×");
  await queued(server, 3);
  await button(desk, "Dismiss").click();
  await expect(rowOf(desk, "Problems", "Convert CSV to JSON")).toHaveCount(1);
  await button(desk, "Dismiss all").click();
  await expect(desk.drawer).toContainText("No problems");
  expect((await server.ask("GET /millrace/problems")).problems).toEqual([]);
});
