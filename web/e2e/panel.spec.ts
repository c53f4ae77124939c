import { writeFileSync } from "node:fs";
import { type Desk, expect, hold, test } from "./fixture";
import { apply, button, choose, enter, field, service, tabTo } from "./panel";
import type { Json } from "./server";

const HTML = "<img src=x onerror=alert(1)>";

const processor = async ({ server }: Desk, id: string): Promise<Json> => (await server.ask(`GET /processors/${id}`)).component;

const configure = ({ server }: Desk, id: string, config: Json): Promise<Json> =>
  server.edit([`PUT /processors/${id}`, { component: { config } }]);

const serviceStates = async ({ server }: Desk, group: string): Promise<Json> =>
  Object.fromEntries(
    (await server.ask(`GET /flow/process-groups/${group}/controller-services`)).controllerServices.map(({ component }: Json) => [
      component.name,
      component.state,
    ]),
  );

async function canvasMenu({ canvas, page }: Desk, item: string): Promise<void> {
  await canvas.click({ button: "right", position: { x: 30, y: 400 } });
  await page.getByRole("menuitem", { name: item, exact: true }).click();
}

test("a draft is checked as it is typed, is kept, and overwrites nothing", async ({ desk, server, page }) => {
  const { panel } = desk;
  const group = await server.load("generate-to-file");
  const { id } = await server.node(group, "Generate a line of text");
  await server.startFlow(group, [id]);
  await desk.open(group);
  const release = await hold(page, "**/flow/processor-definition/**"); // Enter waits for the fields

  await desk.card("Generate a line of text").focus();
  await page.keyboard.press("Enter");
  await expect(panel.getByRole("searchbox")).toBeFocused();
  await page.keyboard.type("batch");
  await page.keyboard.press("Enter");
  release();
  await expect(field(panel, "Batch Size")).toBeFocused();
  await expect(field(panel, "Custom Text")).toBeHidden();
  await field(panel, "Batch Size").fill("many");
  await expect(field(panel, "Batch Size")).toHaveAccessibleDescription(/not a whole number/);
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(panel.getByText("the present settings stay in force")).toBeVisible();
  await desk.audit();
  expect(await processor(desk, id)).toMatchObject({ state: "RUNNING", config: { properties: { "Batch Size": "1" } } });

  await field(panel, "Batch Size").fill("2");
  await desk.select("Write text files");
  await expect(field(panel, "Directory")).toBeVisible();
  const warns = (): Promise<boolean> => page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
  expect(await warns()).toBe(true);
  await configure(desk, id, { properties: { "Batch Size": "3" }, comments: HTML });
  await desk.select("Generate a line of text");
  await expect(panel.getByText("Batch Size was changed to “3” while you were editing.")).toBeVisible();
  await expect(button(panel, "Apply")).toBeDisabled();
  await button(panel, "Keep mine").click();

  await enter(field(panel, "Yield duration"), "5");
  await expect(field(panel, "Yield duration")).toHaveAccessibleDescription(/has no unit/);
  await field(panel, "Yield duration").fill("5 sec");
  await choose(field(panel, "Strategy"), "CRON driven");
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(panel.getByText("No changes to apply.")).toBeVisible();
  expect(await warns()).toBe(false);
  expect(await processor(desk, id)).toMatchObject({
    state: "RUNNING",
    config: { properties: { "Batch Size": "2" }, comments: HTML, yieldDuration: "5 sec", schedulingStrategy: "CRON_DRIVEN" },
  });

  await enter(field(panel, "Batch Size"), "none");
  await button(panel, "Stop and apply").click();
  await expect(desk.card("Generate a line of text, GenerateFlowFile, invalid")).toBeVisible();
});

test("added properties, secrets and Verify", async ({ desk, server, page }) => {
  const { panel } = desk;
  const group = await server.load("csv-to-json");
  const { id } = await server.node(group, "Name the schema");
  await desk.open(group, `select=${id}`);
  await field(panel, "Name of a new property").click();
  await page.keyboard.type("schema.name");
  await expect(panel.getByText("This name is taken")).toBeVisible();
  await page.keyboard.type("s");
  await page.keyboard.press("Tab");
  await page.keyboard.type("hunter2");
  await button(panel, "Make schema.names sensitive").click();
  await enter(field(panel, "Name of a new property"), HTML);
  await button(panel, "Remove schema.name").click();
  await button(panel, "Verify").click();
  await expect(panel.getByText("The properties are valid.")).toBeVisible();
  await apply(desk);
  const { properties } = (await processor(desk, id)).config;
  expect([properties["schema.name"], properties["schema.names"], properties[HTML]]).toEqual([undefined, "********", ""]);
  const secret = panel.getByLabel("schema.names", { exact: true });
  await expect(secret).toHaveValue("");
  await desk.audit();

  await secret.fill("mine");
  await configure(desk, id, { properties: { "schema.names": "theirs" } });
  await expect(panel.getByText("was changed to another secret")).toBeVisible();
  await button(panel, "Take theirs").click();
  await expect(secret).toHaveValue("");

  await secret.fill("#{token}");
  await panel.getByLabel("Value of #{token}").fill("hunter3");
  await apply(desk);
  const [{ component: context }] = (await server.ask("GET /flow/parameter-contexts")).parameterContexts;
  expect(context.parameters.at(-1).parameter).toMatchObject({ name: "token", sensitive: true, value: "********" });
  expect(await page.content()).not.toContain("hunter");
});

test("services are enabled from their reason, changed in use, listed and deleted", async ({ desk, server, page }) => {
  const { panel } = desk;
  await page.emulateMedia({ colorScheme: "dark" });
  const group = await server.load("csv-to-json");
  await desk.open(group);
  await desk.select("Convert CSV to JSON");
  await button(panel, "Enable CSV reader").click();
  await button(panel, "Enable JSON writer").click();
  await expect(desk.card("Convert CSV to JSON, ConvertRecord, stopped")).toBeVisible();
  await button(panel, "Start").click();
  await expect(button(panel, "Stop")).toBeVisible();

  await button(panel, "Edit CSV reader").click();
  await expect(button(service(panel, "CSV reader"), "Convert CSV to JSON")).toBeVisible();
  await panel.getByRole("switch", { name: "Treat First Line as Header" }).click();
  await expect(panel.getByText("Apply pauses “CSV reader” and “Convert CSV to JSON”")).toBeVisible();
  await desk.audit();
  await apply(desk);
  await panel.getByRole("searchbox").fill("validation");
  await expect(field(service(panel, "Schemas"), "Validation Strategy")).toBeVisible();
  await expect(field(panel, "Record Writer")).toBeHidden();

  await canvasMenu(desk, "Controller services");
  await button(panel, "Disable Schemas").click();
  await page.getByRole("menuitem", { name: "Stop what refers to it" }).click();
  await expect.poll(() => serviceStates(desk, group)).toEqual({ "CSV reader": "DISABLED", Schemas: "DISABLED", "JSON writer": "ENABLED" });
  await button(panel, "Enable Schemas").click();
  await page.getByRole("menuitem", { name: "start what refers to it" }).click();
  await expect(desk.card("Convert CSV to JSON, ConvertRecord, running")).toBeVisible();

  await button(panel, "Add service").click();
  await page.getByRole("dialog").getByRole("combobox").fill("JsonTreeReader");
  await page.keyboard.press("Enter");
  await enter(field(panel, "Name"), HTML);
  await button(panel, "Apply and enable JsonTreeReader").click();
  await expect(button(panel, `Disable ${HTML}`)).toBeVisible();
  await desk.audit();
  await button(panel, "All services").click();
  await expect(button(panel, HTML)).toBeVisible();
  await desk.audit();
  await button(panel, `Delete ${HTML}`).click();
  await expect(button(panel, HTML)).toBeHidden();
  await page.goBack();
  await expect(panel.getByText("This is not in the flow")).toBeVisible();
});

test("parameter contexts are made, inherited, edited and deleted", async ({ desk, server, page }) => {
  const { panel } = desk;
  await desk.open(await server.load("csv-to-json"), "panel=parameters");
  await button(panel, "Add context").click();
  await enter(field(panel, "Name"), HTML);
  await enter(field(panel, "Name of a new parameter"), "out");
  await tabTo(field(panel, "out"));
  await page.keyboard.type("shared");
  await apply(desk);

  await button(panel, "All parameter contexts").click();
  await expect(button(panel, HTML)).toBeVisible();
  await desk.audit();
  await button(panel, "csv-to-json").click();
  await expect(button(panel, "Write JSON files")).toBeVisible();
  await button(panel, "Remove out").click();
  await choose(field(panel, "Inherits from"), HTML);
  await apply(desk);
  await desk.audit();
  await desk.select("Write JSON files");
  await expect(field(panel, "Value of #{out}")).toHaveValue("shared");

  await canvasMenu(desk, "Parameters");
  await button(panel, "Delete").click();
  await page.getByRole("menuitem", { name: "Delete it anyway" }).click();
  await expect(desk.card("Write JSON files, PutFile, invalid")).toBeVisible();
  await expect(panel.getByRole("listitem")).toHaveCount(1);
});

test("connections, groups, ports, labels and several at once", async ({ desk, server, page }) => {
  const { panel } = desk;
  const group = await server.load("generate-to-file");
  await server.edit([`POST /process-groups/${group}/input-ports`, { component: { name: "Entry", position: { x: 450, y: 100 } } }]);
  const { wires, nodes } = await server.canvas(group);
  const [wire, label] = [Object.keys(wires)[0], (Object.values(nodes) as Json[]).find(({ kind }) => kind === "LABEL").id];

  await desk.open(group, `select=${wire}`);
  await enter(field(panel, "Name"), HTML);
  await enter(field(panel, "Object threshold"), "25");
  await choose(field(panel, "Prioritizers"), "OldestFlowFileFirstPrioritizer");
  await choose(field(panel, "Prioritizers"), "PriorityAttributePrioritizer");
  await button(panel, "Move PriorityAttributePrioritizer up").click();
  await apply(desk);
  await desk.audit();
  expect((await server.ask(`GET /connections/${wire}`)).component).toMatchObject({
    name: HTML,
    backPressureObjectThreshold: 25,
    prioritizers: [expect.stringContaining("PriorityAttribute"), expect.stringContaining("Oldest")],
  });

  await canvasMenu(desk, "Configure this group");
  await enter(field(panel, "FlowFile expiration"), "soon");
  await expect(field(panel, "FlowFile expiration")).toHaveAccessibleDescription(/not a time period/);
  await desk.audit();
  await button(panel, "Discard").click();
  await expect(field(panel, "FlowFile expiration")).toHaveValue("0 sec");
  await choose(field(panel, "Parameter context"), "None");
  await apply(desk);
  await expect(desk.card("Write text files, PutFile, invalid")).toBeVisible();

  await desk.open(group, `select=${label}`);
  await enter(field(panel, "Width"), "400");
  await choose(field(panel, "Font size"), "18 px");
  await choose(field(panel, "Colour"), "Teal");
  await apply(desk);
  await desk.audit();
  expect((await server.canvas(group)).nodes[label]).toMatchObject({ width: 400, fontSize: "18px", color: "#20a4a0" });

  await desk.select("Entry");
  await enter(field(panel, "Name"), "Way in");
  await apply(desk);
  await desk.audit();
  await page.keyboard.down("Shift");
  await desk.select("Write text files");
  await page.keyboard.up("Shift");
  await expect(panel.getByText("1 processor, 1 input port")).toBeVisible();
  await desk.audit();
  await button(panel, "Delete").click();
  await expect(desk.card("Way in")).toBeHidden();
});

test("component state is shown and cleared, and what Millrace lacks keeps its settings", async ({ desk, server }) => {
  const { panel } = desk;
  const group = await server.load("csv-to-json", ({ flowContents: flow }) => {
    const named = (name: string): Json => flow.processors.find((processor: Json) => processor.name === name);
    Object.assign(named("Name the schema").properties, { "Store State": "Store state locally", "Stateful Variables Initial Value": "0" });
    named("Name the schema").autoTerminatedRelationships = ["set state fail"];
    named("Rename to .json").type = "com.example.OddOne";
    flow.remoteProcessGroups = [{ identifier: "far", name: "Far away", position: { x: 600, y: 0 } }];
  });
  const [get, name] = await Promise.all(["Get CSV files", "Name the schema"].map((name) => server.node(group, name)));
  writeFileSync(server.path("in", "a.csv"), "a");
  await server.startFlow(group, [get.id, name.id]);
  await desk.open(group);
  await expect(desk.wire("Name the schema", "Convert CSV to JSON")).toHaveAccessibleName(/1 queued/);
  await desk.select("Name the schema");
  await expect(panel.getByText("1 entry")).toBeVisible();
  await expect(button(panel, "Clear")).toBeDisabled();
  await button(panel, "Stop").click();
  desk.expected.push(/modal/);
  await button(panel, "Clear").click();
  await desk.page.getByRole("button", { name: "Clear state" }).click();
  await expect(panel.getByText("0 entries")).toBeVisible();

  await desk.select("Rename to .json");
  await expect(panel.getByText("Millrace has no processor of the type")).toBeVisible();
  await expect(field(panel, "Name of filename")).toBeVisible();
  await desk.audit();
  await desk.select("Far away");
  await expect(panel.getByText("It needs the URL of the other server.")).toBeVisible();
  await desk.audit();
});
