import { readFileSync } from "node:fs";
import { button, dataMenu, MARKUP, put, queued, rowOf } from "./data";
import { type Desk, expect, test } from "./fixture";
import { tutorial } from "./server";

/** Queues some files before the second processor of a flow, which stays stopped. */
async function openQueueOf(desk: Desk, files: Record<string, string | Buffer>): Promise<string> {
  const { server } = desk;
  const group = await server.load("unzip");
  put(server, files);
  await server.startFlow(group, [(await server.node(group, "Get files")).id]);
  await queued(server, Object.keys(files).length);
  await desk.open(group);
  await desk.wire("Get files", "Identify the file type").click();
  return group;
}

test("content shows as what it is, in pages, and downloads", async ({ desk, page }) => {
  const long = `n,square\n${Array.from({ length: 3000 }, (_, n) => `${n},${n * n}\n`).join("")}`;
  await openQueueOf(desk, {
    [`${MARKUP}.txt`]: `name,note\n${MARKUP},<script>alert(1)</script>\n`,
    long,
    "book.bin": readFileSync(tutorial("excel-split", "in/orders.xlsx")),
    archive: readFileSync(tutorial("unzip", "in/reports.zip")),
    page: `<html>${MARKUP}<script>alert(1)</script></html>`,
    object: '{"price":1.10}',
    noise: Buffer.from([0, 1, 2, 60]),
  });
  const content = desk.drawer.getByRole("region", { name: "Content" });
  const show = async (file: string, format: string): Promise<void> => {
    await rowOf(desk, "FlowFiles", file).click();
    await expect(content.getByLabel("Read as")).toHaveValue(format);
  };

  await show(MARKUP, "csv");
  await expect(content.getByRole("cell", { name: MARKUP })).toBeVisible();
  await expect(desk.drawer.getByRole("row", { name: `filename ${MARKUP}.txt` })).toHaveCount(1);
  await desk.audit();
  await content.getByLabel("Read as").selectOption("Avro");
  await expect(content).toContainText("It cannot be read as Avro");
  await show("page", "xml");
  await expect(content.getByRole("textbox")).toContainText(MARKUP);
  await show("object", "json");
  await expect(content.locator(".cm-line")).toHaveText(["{", '"price": 1.10', "}"]);
  await show("noise", "hex");
  await expect(content).toContainText("00 01 02 3c");
  await show("book.bin", "workbook");
  await expect(content.getByRole("row", { name: "2 A-101 Hammer 2" })).toBeVisible();
  await show("archive", "zip");
  await content.getByRole("button", { name: "january.csv" }).click();
  await expect(content.getByLabel("Read as")).toHaveValue("csv");

  await page.emulateMedia({ colorScheme: "dark" });
  await show("long", "csv");
  await button(desk, "Next page").click();
  await expect(content).toContainText("Records 101–200");
  await button(desk, "Text").click();
  await expect(content).toContainText("Lines 1–1,000");
  await content.getByLabel("Go to line").fill("2502");
  await page.keyboard.press("Enter");
  await page.reload();
  await expect(content.locator('.cm-line[aria-current="true"]')).toHaveText("2500,6250000");
  await expect(content.locator('.cm-line[aria-current="true"]')).toBeInViewport();
  await desk.audit();
  const saving = page.waitForEvent("download");
  await button(desk, "Download").click();
  expect([(await saving).suggestedFilename(), readFileSync(await (await saving).path(), "utf8")]).toEqual(["long", long]);
});

test("a queue is paged, filtered, followed and dropped from", async ({ desk, server, page }) => {
  await openQueueOf(desk, Object.fromEntries(Array.from({ length: 230 }, (_, n) => [`${n % 10 ? "usual" : "tenth"}-${n}`, "0123456789"])));
  for (const places of ["Places 101–200", "Places 201–230"]) {
    await button(desk, "Next page").click();
    await expect(desk.drawer).toContainText(places);
  }
  await button(desk, "Previous page").click();
  await expect(desk.drawer).toContainText("Places 101–200");
  await rowOf(desk, "FlowFiles", "10 B").first().focus();
  await page.keyboard.press("End");
  await expect(desk.drawer.getByRole("region", { name: "FlowFile" })).toContainText("No. 200");
  await expect(desk.drawer.locator('[aria-posinset="100"] > button')).toBeFocused();

  await desk.drawer.getByRole("searchbox").fill("filename=tenth*");
  await expect(desk.drawer).toContainText("23 found");
  put(server, { "tenth-late": "0123456789" });
  await expect(desk.drawer).toContainText("24 found");

  desk.expected.push(/modal/);
  const confirm = async (text: string): Promise<void> => {
    await expect(page.getByRole("dialog")).toContainText(text);
    await page.getByRole("dialog").getByRole("button", { name: /^Drop/ }).click();
  };
  for (const n of [1, 2]) await desk.drawer.getByRole("checkbox").nth(n).check();
  await button(desk, "Drop").click();
  await confirm("2 FlowFiles (20 B)");
  await expect(desk.drawer).toContainText("22 found");
  await button(desk, "Drop").click();
  await confirm("22 FlowFiles, all that the filter finds");
  await expect(desk.drawer).toContainText("Nothing matches");
  await button(desk, "Clear").click();
  await button(desk, "Retry all").click();
  await expect(page.getByRole("alert")).toContainText("Retried 0 FlowFiles, and left 207 FlowFiles");
  await button(desk, "Empty").click();
  await confirm("207 FlowFiles (2.02 KB)");
  await expect(desk.drawer).toContainText("The queue is empty");
  await queued(server, 0);
});

test("a group offers its queues and empties them, and one that is set aside is dropped by itself", async ({ desk, server, page }) => {
  const group = await server.load("unzip");
  const idOf = async (name: string): Promise<string> => (await server.node(group, name)).id;
  server.feed("unzip");
  await server.startFlow(
    group,
    await Promise.all(["Get files", "Identify the file type", "Pick zip archives", "Unpack the archive"].map(idOf)),
  );
  await queued(server, 4);
  await desk.open(group);
  await dataMenu(desk, "Write the entries", "List queues");
  await expect(rowOf(desk, "FlowFiles", " B")).toHaveCount(3);
  await desk.canvas.click({ position: { x: 20, y: 20 } });
  await expect(rowOf(desk, "Queues", "→")).toHaveText([/unmatched: Pick zip archives → Funnel/, /success: Unpack the archive → Write/]);
  await desk.audit();

  const { id } = (await queued(server, 4)).find(({ name }) => name === "unmatched");
  await server.ask("POST /millrace/edits", { queued: "keep", steps: [{ method: "DELETE", path: `/connections/${id}` }] });
  await page.getByRole("navigation", { name: "Process groups" }).getByRole("link").first().click();
  await expect(rowOf(desk, "Queues", "Set aside")).toBeVisible();
  desk.expected.push(/modal|status of 404/);
  await dataMenu(desk, "unzip", "Empty all queues…");
  await page.getByRole("button", { name: "Drop 3 FlowFiles" }).click();
  await queued(server, 1);

  await desk.canvas.click({ position: { x: 20, y: 20 } });
  await desk.drawer.getByRole("tab", { name: "Problems" }).click();
  await button(desk, "Show queue").click();
  await expect(desk.drawer.getByRole("textbox", { name: "Content as text" })).toContainText("This file is no archive");
  await button(desk, "Empty").click();
  await page.getByRole("button", { name: "Drop 1 FlowFile" }).click();
  await expect(desk.drawer).toContainText("The queue is empty");
  await queued(server, 0);
});
