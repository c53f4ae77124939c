// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are NiFi's expressions
import { writeFileSync } from "node:fs";
import type { Locator } from "@playwright/test";
import { type Desk, expect, test } from "./fixture";
import type { Json } from "./server";

const HTML = "<img src=x onerror=alert(1)>";

const fieldOf = (desk: Desk, name: string): Locator => desk.panel.getByRole("textbox", { name, exact: true });
const resultOf = (desk: Desk, name: string): Locator => desk.panel.getByRole("status", { name: `Result of ${name}` });
const option = (desk: Desk, name: RegExp): Locator => desk.page.getByRole("listbox", { name: "Completions" }).getByRole("option", { name });
const part = (flow: Json, name: string): Json =>
  [...flow.flowContents.processors, ...flow.flowContents.controllerServices].find((one) => one.name === name);

/** Opens csv-to-json with its file, and any more, queued before "Convert CSV to JSON". */
async function openQueued(desk: Desk, change?: (flow: Json) => void, more: Record<string, string> = {}): Promise<string> {
  const { server } = desk;
  const group = await server.load("csv-to-json", change);
  server.feed("csv-to-json");
  for (const [name, text] of Object.entries(more)) writeFileSync(server.path("in", name), text);
  const ids = await Promise.all(["Get CSV files", "Name the schema"].map(async (name) => (await server.node(group, name)).id));
  await server.startFlow(group, ids);
  await desk.open(group);
  await expect(desk.wire("Name the schema", "Convert CSV to JSON")).toHaveAccessibleName(RegExp(`${1 + Object.keys(more).length} queued`));
  return group;
}

async function paste(desk: Desk, content: string, attributes = ""): Promise<void> {
  const form = desk.page.getByRole("dialog", { name: "Paste a sample" });
  await form.getByLabel("Content").fill(content);
  await form.getByLabel("Attributes").fill(attributes);
  await desk.page.keyboard.press("ControlOrMeta+Enter");
}

test("a field completes, shows its result and marks faults, and leaves the page its keys", async ({ desk, server, page }) => {
  const group = await openQueued(desk);
  await page.emulateMedia({ colorScheme: "dark" });
  await desk.select("Name the schema");
  const [field, result] = [fieldOf(desk, "schema.name"), resultOf(desk, "schema.name")];
  await field.fill("");
  await page.keyboard.type("${filen");
  await expect(option(desk, /^filename/)).toContainText("inventory.csv");
  await expect(result).toContainText("not closed");
  await option(desk, /^filename/).click();
  await page.keyboard.type(":toUp");
  await expect(page.locator(".cm-completionInfo")).toContainText(/toUpper\(\).+/);
  await desk.audit();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("listbox", { name: "Completions" })).toBeHidden();
  await page.keyboard.press("Control+Space");
  await option(desk, /^toUpper/).click();
  await page.keyboard.type("}#{o");
  await option(desk, /^out/).click();
  await page.keyboard.press("Enter");
  await expect(field).toHaveText("${filename:toUpper()}#{out}");
  await expect(field.locator(".cm-line")).toHaveCount(1);
  await expect(result).toContainText("INVENTORY.CSVout");
  await expect(result.getByRole("button", { name: "Sample: past inventory.csv" })).toBeVisible();

  await page.keyboard.press("Shift+Enter");
  await expect(field.locator(".cm-line")).toHaveCount(2);

  await field.fill("😀${filename:toUper()}");
  await expect(field.locator('[data-mark="error"]')).toHaveText("toUper");
  await expect(desk.panel.getByText(/did you mean toUpper/)).toHaveCount(1);
  await field.fill("${filenme}");
  await result.getByRole("button", { name: "Use filename" }).click();
  await expect(field).toHaveText("${filename}");
  await expect(field).toBeFocused();

  await result.getByRole("button", { name: /^Sample/ }).click();
  await page.getByRole("menuitem", { name: "Paste a sample" }).click();
  await paste(desk, "", "filename");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("Line 1");
  await desk.audit();
  await paste(desk, "", `filename=${HTML}`);
  await expect(result).toContainText(`=${HTML}`);

  await field.focus();
  await page.keyboard.press("Tab");
  await expect(field).not.toBeFocused();
  await field.focus();
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect.poll(async () => (await server.node(group, "Name the schema")).summary).toContain("${filename}");
  await expect(field).toHaveText("${filename}");
  await field.focus();
  await page.keyboard.press("Escape");
  await expect(desk.panel).toBeHidden();
});

test("a RecordPath completes fields, and shows what it selects with the processor's reader", async ({ desk, page }) => {
  await openQueued(desk, (flow) => {
    const processor = part(flow, "Convert CSV to JSON");
    const { "Include Zero Record FlowFiles": _, ...services } = processor.properties;
    Object.assign(processor, { type: "org.apache.nifi.processors.standard.PartitionRecord", properties: { ...services, by: "/store" } });
  });
  await desk.select("Convert CSV to JSON");
  const [field, result] = [fieldOf(desk, "by"), resultOf(desk, "by")];
  await expect(result).toContainText(/North.*North.*South.*and 4 more/);
  await field.fill("");
  await page.keyboard.type("toUp");
  await option(desk, /^toUpperCase/).click();
  await page.keyboard.type("/");
  await option(desk, /^item/).click();
  await page.keyboard.type(")");
  await expect(result).toContainText("HAMMER");
  await field.fill("/quantty");
  await expect(result).toContainText('Did you mean "quantity"?');
  await desk.audit();
  await field.fill("/item]/x");
  await expect(field.locator('[data-mark="error"]')).toHaveText("]");
});

test("Preview marks a header read as data and a short row, and follows the draft and the sample", async ({ desk, server, page }) => {
  const other = { [`${HTML}.csv`]: `store,item,quantity\nEast,${HTML},1\n` };
  const group = await openQueued(
    desk,
    (flow) => Object.assign(part(flow, "CSV reader").properties, { "Skip Header Line": "false" }),
    other,
  );
  await desk.select("Convert CSV to JSON");
  await page.keyboard.press("p");
  await desk.drawer.getByRole("button", { name: /^Sample: queued/ }).click();
  await desk.audit();
  await page.getByRole("menuitem", { name: /^inventory.csv/ }).click();
  const findings = desk.drawer.getByRole("status", { name: "Findings" });
  await expect(findings).toContainText("Line 1 store,item,quantity This looks like a header");
  await expect(desk.drawer.getByRole("group", { name: "failure, 1 FlowFile" })).toContainText("inventory.csv");
  await desk.audit();
  await findings.getByRole("button", { name: "Turn on “Treat First Line as Header”" }).click();
  await expect(findings).toHaveText("Line 6 this row has no commas The row ends after 1 of 3 values, so it has none for item, quantity.");
  await expect(desk.drawer.getByRole("group", { name: "success, 1 FlowFile" })).toBeVisible();
  await findings.getByRole("button", { name: "Line 6" }).click();
  await expect(desk.drawer.getByRole("button", { name: "Input" })).toHaveAttribute("aria-current", "true");
  await expect(desk.drawer.getByRole("region", { name: "Content", exact: true })).toContainText("this row has no commas");

  await page.emulateMedia({ colorScheme: "dark" });
  await desk.drawer.getByRole("button", { name: /^Sample: queued/ }).click();
  await page.getByRole("menuitem", { name: HTML }).click();
  await desk.drawer
    .getByRole("group", { name: /^success/ })
    .getByRole("button", { name: HTML })
    .click();
  await expect(desk.drawer.getByRole("region", { name: "Content", exact: true })).toContainText(HTML);
  await desk.audit();

  await desk.panel.getByRole("button", { name: "Apply", exact: true }).click();
  await expect(desk.drawer.getByText("Runs the saved settings")).toBeVisible();
  const { controllerServices } = await server.ask(`GET /flow/process-groups/${group}/controller-services`);
  const reader = controllerServices.find(({ component }: Json) => component.name === "CSV reader").component;
  expect(reader.properties["Treat First Line as Header"]).toBe("true");

  await desk.select("Rename to .json");
  await desk.drawer.getByRole("button", { name: "Paste a sample" }).click();
  await paste(desk, "text", "filename=a.csv");
  await expect(desk.drawer.getByRole("region", { name: "Attributes", exact: true })).toContainText("1 change");
  await expect(resultOf(desk, "filename")).toContainText("a.json");
  await fieldOf(desk, "filename").fill("${filename:oops()}");
  await expect(desk.drawer).toContainText("nothing has run");
  await desk.select("Write JSON files");
  await expect(desk.drawer).toContainText("PutFile cannot be previewed");
  await desk.audit();
});

test.describe("aids", () => {
  test.use({ environment: { TZ: "Asia/Kolkata" } });

  test("a folder shows its files, and a CRON schedule its next runs", async ({ desk, server }) => {
    server.feed("csv-to-json");
    writeFileSync(server.path("in", `${HTML}.txt`), "");
    await desk.open(await server.load("csv-to-json"));
    await desk.select("Get CSV files");
    const folder = desk.panel.getByRole("group", { name: "Folder of Input Directory" });
    await expect(folder).toContainText(server.path("in"));
    await expect(folder.getByRole("listitem")).toContainText([HTML, "inventory.csv"]);
    await expect(folder).toContainText("will be deleted");
    await fieldOf(desk, "File Filter").fill(".*csv");
    await expect(folder).toContainText("1 file matches");
    await desk.panel.getByRole("switch", { name: "Keep Source File" }).press("Space");
    await expect(folder).not.toContainText("will be deleted");

    await desk.panel.getByRole("combobox", { name: "Strategy", exact: true }).click();
    await desk.page.getByRole("option", { name: "CRON driven" }).click();
    await desk.panel.getByRole("textbox", { name: /^Run schedule$/i }).fill("0 30 6 ? * MON");
    await expect(desk.panel.getByRole("list", { name: "Next runs" }).getByRole("listitem")).toHaveText(Array(5).fill(/^Mon .* 06:30:00/));
    await expect(desk.panel).toContainText("time zone: Asia/Kolkata");
    await desk.audit();

    await fieldOf(desk, "Input Directory").fill("data");
    await expect(folder).toBeHidden();
    await expect(desk.panel.getByText(/inside Millrace's own data folder/)).toHaveCount(1);
    await desk.select("Write JSON files");
    await expect(desk.panel.getByRole("group", { name: "Folder of Directory" })).toContainText("will be made");
    await fieldOf(desk, "Directory").fill("data/out");
    await expect(desk.panel).toContainText("Nothing will be written");
  });

  test("a schema is inferred from the sample, also for a new entry of a registry", async ({ desk, page }) => {
    await openQueued(desk);
    await desk.select("Convert CSV to JSON");
    await desk.panel.getByRole("searchbox").fill("inventory");
    const schema = fieldOf(desk, "inventory");
    await desk.panel.getByRole("button", { name: "Infer from the sample" }).click();
    await expect(schema.locator(".cm-line")).toContainText(['"name":"inventory"', "store", "item", '"quantity","type":["int"', "]}"]);
    await desk.audit();
    await desk.panel.getByRole("button", { name: "Put back" }).click();
    await expect(schema.locator(".cm-line")).toHaveCount(1);

    await desk.panel.getByRole("searchbox").fill("new property");
    await desk.panel.getByRole("textbox", { name: /name of a new property/i }).fill("orders");
    await page.keyboard.press("Tab");
    await desk.panel.getByRole("button", { name: /^Sample: queued/ }).click();
    await page.getByRole("menuitem", { name: "Paste a sample" }).click();
    await paste(desk, '[{"id": 1, "tags": ["a"]}]');
    await desk.panel.getByRole("button", { name: "Infer from the sample" }).click();
    await expect(fieldOf(desk, "orders")).toContainText('{"name":"id","type":["int","null"]}');
  });
});

test("a variable that the type supplies is not missed, from the moment its strategy is chosen", async ({ desk, server, page }) => {
  const config = { properties: { "Matching Strategy": "Contains", long: "${line:length():gt(9)}" } };
  const component = { type: "org.apache.nifi.processors.standard.RouteText", name: "Route", position: { x: 0, y: 0 }, config };
  await server.edit(["POST /process-groups/root/processors", { component }]);
  await desk.open();
  await desk.select("Route");
  await expect(resultOf(desk, "long")).toContainText("needs a sample");
  await desk.panel.getByRole("combobox", { name: "Matching Strategy", exact: true }).click();
  await page.getByRole("option", { name: "Satisfies Expression" }).click();
  await expect(resultOf(desk, "long")).toContainText("depends on line");
});
