// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are NiFi's expressions
import { expect, test } from "./fixture";
import { filesIn, type Json, tutorial } from "./server";

const BUDGET = 5;

test("scenario 3: correct a typo in an expression, preview and apply", async ({ desk, server, page }) => {
  const group = await server.load("csv-to-json");
  const nodes: Json[] = Object.values((await server.canvas(group)).nodes);
  const rename = nodes.find(({ name }) => name === "Rename to .json");
  const input: Json = Object.values((await server.canvas(group)).wires).find((wire: Json) => wire.to.node === rename.id);
  server.feed("csv-to-json");
  await server.startFlow(
    group,
    nodes.filter((node) => node.kind === "PROCESSOR" && node !== rename).map(({ id }) => id),
  );
  await desk.open(group);
  await expect(desk.wire("Convert CSV to JSON", "Rename to .json")).toHaveAccessibleName(/1 queued/);
  const traces = async (): Promise<unknown> => {
    const [file, ...more] = (await server.ask(`GET /millrace/queues/${input.id}`)).flowFiles;
    const { events } = await server.ask(`GET /millrace/lineage/${file.uuid}`);
    const latest = await server.ask(`GET /provenance-events/latest/${rename.id}`);
    return {
      queue: [file.uuid, file.attributes, more],
      events: events.map(({ id }: Json) => id),
      latest,
      out: filesIn(server.path("out")),
    };
  };
  const before = await traces();

  await desk.select("Rename to .json");
  const field = desk.panel.getByRole("textbox", { name: "filename", exact: true });
  const result = desk.panel.getByRole("status", { name: "Result of filename" });
  await field.click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.type("${filenme}");
  await expect(result).toContainText('The sample has no attribute "filenme". Did you mean "filename"?');
  await expect(field.locator('[data-mark="warning"]')).toHaveText("filenme");
  await desk.audit();

  for (const _ of "me}") await page.keyboard.press("Backspace");
  await page.keyboard.type("ame:substringBefore('.')}.json");
  await expect(result).toContainText("inventory.json");
  await expect(result).not.toContainText("no attribute");

  await desk.panel.getByRole("button", { name: "Preview" }).click();
  await expect(desk.drawer.getByRole("group", { name: "success, 1 FlowFile" })).toContainText("inventory.json");
  await expect(desk.drawer.getByRole("row", { name: /^filename/ }).locator("del, ins")).toHaveText(["inventory.csv", "inventory.json"]);
  await expect(desk.drawer.getByRole("region", { name: "Content", exact: true })).toContainText("Hammer");
  await desk.audit();
  expect(await traces()).toEqual(before);

  await desk.panel.getByRole("button", { name: "Apply", exact: true }).click();
  await expect
    .poll(async () => (await server.ask(`GET /processors/${rename.id}`)).component.config.properties.filename)
    .toBe("${filename:substringBefore('.')}.json");
  expect(await traces()).toEqual(before);
  await server.startFlow(group);
  await expect.poll(() => Object.keys(filesIn(server.path("out")))).toEqual(Object.keys(filesIn(tutorial("csv-to-json", "expected"))));

  console.log(`Scenario 3: ${desk.clicks} clicks of ${BUDGET}`);
  expect(desk.clicks).toBeLessThanOrEqual(BUDGET);
});
