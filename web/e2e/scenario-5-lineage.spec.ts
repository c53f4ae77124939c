import { readFileSync, writeFileSync } from "node:fs";
import { rowOf } from "./data";
import { expect, test } from "./fixture";
import { filesIn, tutorial } from "./server";

const BUDGET = 6;

test("scenario 5: search, compare the conversion's input and output, and export", async ({ desk, server, page }) => {
  const group = await server.load("csv-to-json");
  server.feed("csv-to-json");
  await server.startFlow(group);
  await expect.poll(() => filesIn(server.path("out"))).toEqual(filesIn(tutorial("csv-to-json", "expected")));
  await desk.open(group);

  await desk.drawer.getByRole("tab", { name: "Provenance" }).click();
  await desk.drawer.getByRole("searchbox").click();
  await page.keyboard.type("inventory.csv\n");
  await expect(page).toHaveURL(/find=inventory\.csv/);
  await rowOf(desk, "Events", "Received").click();
  await expect(rowOf(desk, "Lineage", "Rename to .json")).toContainText("Renamed to inventory.json");
  await expect(rowOf(desk, "Lineage", "Sent")).toContainText("Write JSON files");

  await rowOf(desk, "Lineage", "Convert CSV to JSON").click();
  await expect(desk.drawer.getByRole("textbox", { name: "Input as text" })).toContainText("North,Hammer,12");
  await expect(desk.drawer.getByRole("textbox", { name: "Output as text" })).toContainText('"item" : "Hammer"');
  await expect(desk.drawer.getByRole("row", { name: "mime.type" }).getByRole("insertion")).toHaveText("application/json");

  const saving = page.waitForEvent("download");
  await desk.drawer.getByRole("button", { name: "Export" }).click();
  const file = server.path((await saving).suggestedFilename());
  await (await saving).saveAs(file);
  const [program, ...command] = (await desk.drawer.getByRole("region", { name: "Chain of custody" }).getByRole("code").innerText()).split(
    " ",
  );
  await desk.audit();
  await page.close();
  await server.stop();
  expect(program).toBe("millrace");
  expect(server.run(...command, "--content", "out/inventory.json")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("inventory.json"),
  });
  writeFileSync(file, readFileSync(file, "utf8").replace("inventory.csv", "inventory.tsv"));
  expect(server.run(...command).status).toBe(1);

  console.log(`Scenario 5: ${desk.clicks} clicks of ${BUDGET}`);
  expect(desk.clicks).toBeLessThanOrEqual(BUDGET);
});
