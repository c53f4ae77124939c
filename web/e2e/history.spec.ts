import { readFileSync } from "node:fs";
import { expect, test } from "./fixture";

const MARKUP = "<img src=x onerror=alert(1)>";

test("history shows values, reverts one edit, and restores a version after its diff", async ({ desk, server, page }) => {
  const group = await server.load("csv-to-json");
  const { id } = await server.node(group, "Write JSON files");
  const set = (config: object) => server.edit([`PUT /processors/${id}`, { component: { config } }]);
  await set({ properties: { Directory: MARKUP } });
  await set({ schedulingPeriod: "7 sec" });
  const config = async () => (await server.ask(`GET /processors/${id}`)).component.config;
  await desk.open(group);
  await desk.select("Write JSON files", { button: "right" });
  await page.getByRole("menuitem", { name: "History", exact: true }).click();
  await page.getByRole("menuitem", { name: "Configuration history" }).click();

  const edits = desk.drawer.getByRole("listitem");
  await expect(edits).toHaveCount(3);
  await expect(edits.nth(0)).toContainText("Run schedule");
  await expect(edits.nth(1).getByRole("deletion")).toHaveText("#{out}");
  await expect(edits.nth(1).getByRole("insertion")).toHaveText(MARKUP);
  await desk.audit();
  await edits.nth(1).getByRole("button", { name: "Revert" }).click();
  await expect(edits).toHaveCount(4);
  expect(await config()).toMatchObject({ properties: { Directory: "#{out}" }, schedulingPeriod: "7 sec" });

  await edits.nth(2).getByRole("button", { name: "Restore…" }).click();
  await expect(desk.drawer.getByRole("insertion")).toHaveText([MARKUP, "0 sec"]);
  await page.emulateMedia({ colorScheme: "dark" });
  await desk.audit();
  const download = page.waitForEvent("download");
  await desk.drawer.getByRole("button", { name: "Download" }).click();
  expect(readFileSync(await (await download).path(), "utf8")).toContain("onerror");
  await desk.drawer.getByRole("button", { name: "Restore", exact: true }).click();
  await expect(edits).toHaveCount(5);
  expect(await config()).toMatchObject({ properties: { Directory: MARKUP }, schedulingPeriod: "0 sec" });

  desk.expected.push(/status of 409/);
  await set({ schedulingPeriod: "9 sec" });
  await desk.drawer.getByRole("listitem", { name: /^3: / }).getByRole("button", { name: "Revert" }).click();
  await expect(page.getByText("has been changed since")).toBeVisible();
});

test("charts follow the figures, mark changes and errors, and read as text", async ({ desk, server, page }) => {
  const group = (await server.ask("POST /millrace/process-groups/root/examples/csv-to-json", {})).id;
  const { id } = await server.node(group, "Convert to JSON");
  await desk.open(group);
  await desk.select("Convert to JSON", { button: "right" });
  await page.getByRole("menuitem", { name: "History", exact: true }).click();
  await page.getByRole("menuitem", { name: "Status history" }).click();
  await expect(desk.drawer.getByRole("figure")).toHaveCount(6);
  await expect(desk.drawer.getByRole("img", { name: /^FlowFiles\. In: (now )?[1-9]/ })).toBeVisible();
  await desk.audit();

  await server.edit([`PUT /processors/${id}`, { component: { name: MARKUP } }]);
  await desk.drawer.getByRole("button", { name: "Events" }).click();
  await expect(
    desk.drawer
      .getByRole("listitem")
      .filter({ hasText: /^Change/ })
      .first(),
  ).toContainText(MARKUP);
  await expect(
    desk.drawer
      .getByRole("listitem")
      .filter({ hasText: /^Error/ })
      .first(),
  ).toContainText('"three"');
  await desk.drawer.getByRole("button", { name: "Table" }).click();
  await desk.drawer.getByRole("button", { name: "24 h" }).click();
  await expect(desk.drawer.getByRole("columnheader").nth(5)).toHaveText("Failures FlowFiles / 5 min");
  await expect(desk.drawer.getByRole("row").nth(1).getByRole("cell").nth(4)).toHaveText(/^[1-9]/);
  await page.emulateMedia({ colorScheme: "dark" });
  await desk.audit();

  await page.getByRole("button", { name: "Main menu" }).click();
  await page.getByRole("menuitem", { name: "Node status" }).click();
  await expect(desk.drawer.getByRole("img", { name: /^Memory\. Heap: .*MB/ })).toBeVisible();
  await expect(desk.drawer.getByRole("img", { name: /^Content disk\. Used: .*Free: .*[MGT]B/ })).toBeVisible();
});
