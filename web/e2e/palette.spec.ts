import { expect, hold, test } from "./fixture";

const MARKUP = "<img src=x onerror=alert(1)>";

test("the palette finds parts anywhere, adds types and runs commands", async ({ desk, server, page }) => {
  const group = await server.load("csv-to-json");
  await server.edit([
    `POST /process-groups/${group}/processors`,
    { component: { type: "LogAttribute", name: MARKUP, position: { x: 900, y: 0 } } },
  ]);
  await desk.open();
  const options = page.getByRole("option");
  const ask = async (text: string, keys = "ControlOrMeta+k"): Promise<void> => {
    await page.keyboard.press(keys);
    await page.getByRole("dialog").getByRole("combobox").fill(text);
  };

  await ask("undo");
  await expect(options.first()).toHaveText(/^Undo.*Z$/);
  await page.getByRole("combobox").fill("redo");
  await expect(options.first()).toContainText("You have nothing to redo.");
  await expect(options.first()).toBeDisabled();
  await page.getByRole("combobox").fill("<img");
  await expect(options.first()).toHaveText(`${MARKUP}LogAttributein csv-to-json`);
  await page.getByRole("combobox").fill("name the");
  await expect(options.filter({ hasText: "Get CSV files → Name the schema" })).toBeVisible();
  await desk.audit();
  await page.keyboard.press("Enter");
  await expect(desk.card("Name the schema")).toBeFocused();

  await ask("substringBeforeLast", "/");
  await expect(options.first()).toContainText(/Rename to .json.*filename: \$\{filename:substringBeforeLast/);
  await page.keyboard.press("Escape");
  await expect(desk.card("Name the schema")).toBeFocused();

  await ask("out", "/");
  await options.filter({ hasText: /^outParameter/ }).click();
  await expect(desk.panel.getByRole("searchbox")).toHaveValue("out");
  await desk.panel.getByRole("searchbox").focus();
  await ask("CSVReader");
  await options.filter({ hasText: "in csv-to-json" }).first().click();
  await expect(page).toHaveURL(/panel=service&/);

  await ask("unzip");
  await page.keyboard.press("Enter");
  await expect(desk.card("UnpackContent")).toBeFocused();
  await ask("disable");
  await page.keyboard.press("Enter");
  await expect(desk.card("UnpackContent, UnpackContent, disabled")).toBeVisible();

  await ask("inventory.csv");
  await expect(page.getByRole("listbox")).toHaveAttribute("aria-busy", "false");
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Enter");
  await expect(desk.drawer.getByRole("searchbox")).toHaveValue("inventory.csv");
});

test("Enter waits for the server's answer, and an exact name wins", async ({ desk, server, page }) => {
  await server.edit(["POST /process-groups/root/processors", { component: { type: "LogAttribute", name: "Zoom" } }]);
  await desk.open();
  const release = await hold(page, "**/millrace/search?*");
  await page.keyboard.press("ControlOrMeta+k");
  await page.keyboard.type("zoom");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("option").first()).toContainText("Zoom in");
  release();
  await expect(desk.card("Zoom")).toBeFocused();
});

test("an example runs at one click, and the counts lead into it", async ({ desk, page }) => {
  await page.setViewportSize({ width: 1024, height: 768 });
  await page.emulateMedia({ colorScheme: "dark" });
  await desk.open();
  await expect(page.getByRole("list", { name: "Example flows" }).getByRole("button")).toHaveCount(3);
  await desk.audit();
  await page.getByRole("button", { name: /^CSV to JSON/ }).click();
  await expect(desk.card("Convert to JSON, ConvertRecord, running, 1 problem")).toBeVisible();
  expect(desk.clicks).toBe(1);

  const bar = page.getByRole("banner");
  await expect(bar.getByRole("button", { name: "Main menu" })).toBeInViewport({ ratio: 1 });
  await bar.getByRole("button", { name: "0 Invalid" }).click();
  await expect(page.getByRole("dialog")).toContainText("Nothing is invalid.");
  await bar.getByRole("button", { name: "4 Running" }).click();
  await expect(page.getByRole("option")).toHaveCount(4);
  await desk.audit();
  await page.keyboard.type("rename");
  await page.keyboard.press("Enter");
  await expect(desk.card("Rename to .json")).toBeFocused();

  await bar.getByRole("button", { name: "1 Problem" }).click();
  await expect(desk.drawer).toContainText('"three"');
  await bar.getByRole("button", { name: /Queued/ }).click();
  await page.getByRole("option", { name: /^failure/ }).click();
  await expect(desk.drawer).toContainText("barley");
});
