import { readFileSync } from "node:fs";
import type { Locator } from "@playwright/test";
import { expect, test } from "./fixture";
import { apply, choose, enter, field, service, tabTo } from "./panel";
import { filesIn, type Json, tutorial } from "./server";

const BUDGET = 45;

const { flowContents: flow } = JSON.parse(readFileSync(tutorial("csv-to-json", "flow.json"), "utf8"));
const schema = flow.controllerServices.find(({ name }: Json) => name === "Schemas").properties.inventory;

test("scenario 1: build csv-to-json from an empty canvas", async ({ desk, server, page }) => {
  const { panel, canvas } = desk;
  const { keyboard } = page;
  const type = async (input: Locator, text: string): Promise<void> => {
    await tabTo(input);
    await input.fill(text);
  };
  const pick = async (name: string): Promise<void> => {
    await page.getByRole("dialog").getByRole("combobox").fill(name);
    await keyboard.press("Enter");
  };
  const name = async (kind: string, text: string): Promise<void> => {
    await expect(field(panel, "Name")).toHaveValue(kind);
    await enter(field(panel, "Name"), text);
  };
  const handle = (card: string, relationship: string): Locator =>
    desk.card(card).getByRole("button", { name: `${relationship}, unhandled` });
  const follow = async (card: string, kind: string, text: string, x: number, y: number): Promise<void> => {
    await desk.drag(handle(card, "success"), { x, y });
    await pick(kind);
    await name(kind, text);
  };
  const addProperty = async (within: Locator, property: string, value: string): Promise<void> => {
    await type(field(within, "Name of a new property"), property);
    await type(field(within, property), value);
  };
  const newService = async (list: Locator, kind: string, text: string): Promise<Locator> => {
    await choose(list, `New ${kind}`);
    await type(field(service(panel, kind), "Service name"), text);
    return service(panel, text);
  };

  server.feed("csv-to-json");
  await desk.open();
  await page.getByRole("button", { name: "Add process group" }).click();
  await field(canvas, "Name").fill("csv-to-json");
  await keyboard.press("Enter");
  await desk.card("csv-to-json, process group").dblclick({ position: { x: 24, y: 12 } });
  await expect(page.getByRole("navigation", { name: "Process groups" })).toContainText("csv-to-json");

  await page.getByRole("button", { name: "Add label" }).dragTo(canvas, { targetPosition: { x: 760, y: 70 } });
  await field(canvas, "Text").fill(flow.labels[0].label);

  await page.getByRole("button", { name: "Add processor" }).dragTo(canvas, { targetPosition: { x: 230, y: 120 } });
  await pick("GetFile");
  await name("GetFile", "Get CSV files");
  await type(field(panel, "Input Directory"), "#{in}");
  await type(field(panel, "Value of #{in}"), "in");
  await apply(desk);

  await follow("Get CSV files", "UpdateAttribute", "Name the schema", 230, 420);
  await addProperty(panel, "schema.name", "inventory");
  await apply(desk);

  await follow("Name the schema", "ConvertRecord", "Convert CSV to JSON", 230, 660);
  const reader = await newService(field(panel, "Record Reader"), "CSVReader", "CSV reader");
  await choose(field(reader, "Schema Access Strategy"), "schema-name");
  await addProperty(await newService(field(reader, "Schema Registry"), "AvroSchemaRegistry", "Schemas"), "inventory", schema);
  await reader.getByRole("switch", { name: "Treat First Line as Header" }).click();
  const writer = await newService(field(panel, "Record Writer"), "JsonRecordSetWriter", "JSON writer");
  await writer.getByRole("switch", { name: "Pretty Print JSON" }).click();
  await apply(desk);

  await follow("Convert CSV to JSON", "UpdateAttribute", "Rename to .json", 800, 660);
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the expression language
  await addProperty(panel, "filename", "${filename:substringBeforeLast('.')}.json");
  await apply(desk);

  await follow("Rename to .json", "PutFile", "Write JSON files", 800, 420);
  await type(field(panel, "Directory"), "#{out}");
  await type(field(panel, "Value of #{out}"), "out");
  await panel.getByRole("checkbox", { name: "Terminate success" }).click();
  await apply(desk);

  await desk.drag(handle("Write JSON files", "failure"), { x: 530, y: 290 });
  await pick("Funnel");
  await desk.drag(handle("Convert CSV to JSON", "failure"), desk.card("Funnel"));
  await expect(desk.wire("Convert CSV to JSON", "Funnel")).toBeVisible();

  await canvas.click({ button: "right", position: { x: 520, y: 790 } });
  await page.getByRole("menuitem", { name: "Start", exact: true }).click();
  await expect.poll(() => filesIn(server.path("out"))).toEqual(filesIn(tutorial("csv-to-json", "expected")));
  await expect(desk.card("Write JSON files, PutFile, running")).toContainText(/In\s*1/);

  const group = (await server.node("root", "csv-to-json")).id;
  const built = (await server.ask(`GET /process-groups/${group}/download`)) as Json;
  const shape = ({ processors, controllerServices, connections, labels, funnels }: Json): Json => ({
    components: [...processors, ...controllerServices].map(({ name, type }) => `${name} ${type}`).sort(),
    counts: [connections.length, funnels.length],
    label: labels[0].label,
  });
  expect(shape(built.flowContents)).toEqual(shape(flow));
  expect(built.parameterContexts["csv-to-json"].parameters.map(({ name }: Json) => name)).toEqual(["in", "out"]);
  console.log(`Scenario 1: ${desk.clicks} clicks, of ${BUDGET}`);
  expect(desk.clicks).toBeLessThanOrEqual(BUDGET);
});
