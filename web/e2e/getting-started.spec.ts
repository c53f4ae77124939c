import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { rowOf } from "./data";
import { expect, test } from "./fixture";
import { apply, button, choose, enter, field } from "./panel";
import { filesIn, repository } from "./server";

test("the steps of docs/getting-started.md", async ({ desk, server, page }) => {
  const { panel, drawer } = desk;
  const pick = async (name: string): Promise<void> => {
    await page.getByRole("dialog").getByRole("combobox").fill(name);
    await page.keyboard.press("Enter");
    await expect(desk.card(name)).toBeFocused();
  };
  const handle = (card: string, name: string) => desk.card(card).getByRole("button", { name: `${name}, unhandled` });
  const output = (): string | undefined => filesIn(server.path("out"))["orders.json"];

  await desk.open();
  await page.mouse.dblclick(210, 140);
  await pick("GetFile");
  await enter(field(panel, "Input Directory"), "in");
  await enter(field(panel, "Polling Interval"), "1 sec");
  await apply(desk);

  await desk.drag(handle("GetFile", "success"), { x: 210, y: 380 });
  await pick("ConvertRecord");
  await choose(field(panel, "Record Reader"), "New CSVReader");
  await choose(field(panel, "Record Writer"), "New JsonRecordSetWriter");
  await apply(desk);

  await desk.drag(handle("ConvertRecord", "success"), { x: 800, y: 140 });
  await pick("UpdateAttribute");
  await enter(field(panel, "Name of a new property"), "filename");
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the expression language
  await enter(field(panel, "filename"), "${filename:substringBeforeLast('.')}.json");
  await apply(desk);
  await expect(field(panel, "filename")).toBeInViewport();

  await desk.drag(handle("UpdateAttribute", "success"), { x: 800, y: 380 });
  await pick("PutFile");
  await enter(field(panel, "Directory"), "out");
  await panel.getByRole("checkbox", { name: "Terminate success" }).click();
  await apply(desk);

  await desk.drag(handle("PutFile", "failure"), { x: 505, y: 500 });
  await pick("Funnel");
  await desk.drag(handle("ConvertRecord", "failure"), desk.card("Funnel"));
  await expect(desk.wire("ConvertRecord", "Funnel")).toBeVisible();
  await desk.canvas.click({ button: "right", position: { x: 300, y: 600 } });
  await page.getByRole("menuitem", { name: "Start", exact: true }).click();

  cpSync(join(repository, "examples/csv-to-json/in"), server.path("in"), { recursive: true });
  await expect.poll(output).toContain('"zip":"00731"');
  const first = output();
  expect(first).toContain("1234567.89");

  await drawer.getByRole("tab", { name: "Provenance" }).click();
  await drawer.getByRole("searchbox").fill("orders.csv");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/find=orders\.csv/);
  await rowOf(desk, "Events", "Received").click();
  await rowOf(desk, "Lineage", "ConvertRecord").click();
  await expect(drawer.getByRole("textbox", { name: "Input as text" })).toContainText("Sluice gate");
  await expect(desk.card("PutFile")).toHaveAttribute("data-mark", "lit");

  rmSync(server.path("out", "orders.json"));
  await button(drawer, "Replay").click();
  await expect.poll(output).toBe(first);
  await expect(rowOf(desk, "Lineage", "Replay").first()).toBeVisible();

  await button(drawer, "Replay").click();
  await expect(desk.card("PutFile")).toHaveAccessibleName(/1 problem/);
  await expect(desk.card("PutFile")).toContainText(/In3.*Sent2/);
});
