import { type Desk, expect, test } from "./fixture";

const MARKUP = "<img src=x onerror=alert(1)>";

async function fromMenu({ page }: Desk, name: string): Promise<void> {
  await page.getByRole("button", { name: "Main menu" }).click();
  await page.getByRole("menuitem", { name }).click();
}

test("the documentation is searched, and its pages link to each other", async ({ desk, page }) => {
  await desk.open();
  await page.getByRole("button", { name: "Main menu" }).click();
  await desk.audit();
  await page.getByRole("menuitem", { name: "Documentation" }).click();
  const search = desk.panel.getByRole("searchbox");
  await expect(search).toBeFocused();
  await search.fill("toUpper");
  await expect(desk.panel.getByRole("listitem").first()).toContainText(":toUpper()");
  await search.fill("convertrecord");
  await desk.audit();
  await search.press("Enter");
  await page.keyboard.press("Enter");
  await expect(desk.panel.getByRole("heading", { name: "Relationships" })).toBeVisible();
  await desk.panel.getByRole("link", { name: "CSVReader" }).click();
  await expect(desk.panel.getByRole("row", { name: /^Quote Character/ })).toBeVisible();
  await page.emulateMedia({ colorScheme: "dark" });
  await desk.audit();
  await page.goBack();
  await expect(desk.panel.getByRole("heading", { name: "ConvertRecord" })).toBeVisible();
});

const withBanner = test.extend({ environment: { MILLRACE_BANNER: MARKUP, MILLRACE_HISTORY_AGE: "7 days" } });

withBanner("settings show their sources, and this browser's apply at once", async ({ desk, page }) => {
  await desk.open();
  await page.keyboard.press("?");
  const singles = "/ ? Delete Arrows Shift+Arrows Enter Esc F2 A C S R P T Ctrl+Space F6 Shift+F10 + - 0 1".split(" ");
  const chords = "K Z Shift+Z A C X V D G Enter".split(" ").map((key) => `${process.platform === "darwin" ? "Cmd" : "Ctrl"}+${key}`);
  await expect.poll(() => desk.panel.getByRole("definition").allTextContents()).toEqual(expect.arrayContaining([...singles, ...chords]));
  await desk.audit();

  await fromMenu(desk, "Settings");
  const setting = (name: string) => desk.panel.getByRole("listitem").filter({ has: page.getByText(name, { exact: true }) });
  await expect(setting("history-age")).toContainText(/7 days.*From the variable MILLRACE_HISTORY_AGE.*Needs a restart/);
  await expect(setting("memory")).toContainText(/256 MB.*Default/);
  await expect(setting("banner")).toContainText(MARKUP);
  await expect(desk.panel.getByText(/^Apache NiFi 2/)).toBeAttached();
  await desk.panel.getByRole("button", { name: "Dark" }).click();
  await desk.panel.getByRole("switch", { name: "Single-key shortcuts" }).click();
  await desk.audit();
  await page.reload();
  await expect(page.locator("html")).toHaveAttribute("data-mantine-color-scheme", "dark");
  await expect(desk.panel.getByRole("switch")).not.toBeChecked();
  await desk.canvas.focus();
  await page.keyboard.press("/");
  await page.keyboard.press("ControlOrMeta+k");
  await expect(page.getByRole("dialog")).toHaveAccessibleName("Command palette");
});

test("counters count, and are reset", async ({ desk, server, page }) => {
  const group = await server.load("csv-to-json");
  const { id } = await server.node(group, "Convert CSV to JSON");
  await server.edit([`PUT /processors/${id}`, { component: { name: MARKUP } }]);
  await desk.open();
  await fromMenu(desk, "Counters");
  await expect(desk.panel).toContainText("No counters yet");
  server.feed("csv-to-json");
  await server.startFlow(group);
  const rows = desk.panel.getByRole("listitem");
  await expect(rows).toHaveText([/^Records Processed<img.*[1-9]$/, /All ConvertRecord processors[1-9]/]);
  await desk.audit();
  await desk.panel.getByRole("button", { name: `Reset Records Processed of ${MARKUP}` }).click();
  await expect(rows).toHaveText([/\D0$/, /\D0$/]);
  server.feed("csv-to-json");
  await expect(rows.first()).toHaveText(/[1-9]$/);
  desk.expected.push(/modal/);
  await desk.panel.getByRole("button", { name: "Reset all…" }).click();
  await page.getByRole("button", { name: "Reset 1 counter" }).click();
  await expect(rows).toHaveText([/\D0$/, /\D0$/]);
  await desk.panel.getByRole("link", { name: MARKUP }).click();
  await expect(desk.card(MARKUP)).toBeFocused();
});

test("the outline is walked by keys, and stays open while it selects", async ({ desk, server, page }) => {
  const group = await server.load("csv-to-json");
  await desk.open();
  await fromMenu(desk, "Outline");
  const tree = page.getByRole("tree", { name: "Flow" });
  await expect(tree).toBeFocused();
  await expect(tree.getByRole("treeitem")).toHaveCount(2);
  for (const key of ["ArrowDown", "ArrowRight", "n", "Enter"]) await page.keyboard.press(key);
  await expect(desk.card("Name the schema")).toHaveAttribute("aria-current", "true");
  await expect(tree.getByRole("treeitem", { selected: true })).toHaveAccessibleName("Name the schema, UpdateAttribute, stopped");
  for (const key of ["ArrowRight", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  await expect(desk.wire("Name the schema", "Convert CSV to JSON")).toHaveAttribute("aria-current", "true");
  await expect(tree).toBeFocused();

  await server.edit([`PUT /process-groups/${group}`, { component: { name: MARKUP } }]);
  await expect(tree.getByRole("treeitem", { level: 2 })).toHaveText(MARKUP);
  await desk.audit();
  await page.reload();
  await expect(tree.getByRole("treeitem", { selected: true })).toHaveAccessibleName("success, connection to Convert CSV to JSON");
  await tree.press("Escape");
  await expect(tree).toBeHidden();
});
