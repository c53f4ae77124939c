import { button, dataMenu, MARKUP, put, queued, rowOf } from "./data";
import { expect, test } from "./fixture";
import { filesIn, type Json } from "./server";

test("a search filters and follows, and a lineage opens its forks and lights its path", async ({ desk, server, page }) => {
  const group = await server.load("unzip");
  server.feed("unzip");
  put(server, { [`${MARKUP}.zip`]: "PK\x03\x04 and nothing that a zip needs" });
  await server.startFlow(group);
  await expect.poll(() => Object.keys(filesIn(server.path("out"))).length).toBe(3);
  await queued(server, 2);
  await desk.open(group);

  await dataMenu(desk, "Unpack the archive", "View provenance");
  await expect(desk.drawer.getByRole("searchbox")).toBeFocused();
  await expect(rowOf(desk, "Events", "Forked")).toHaveCount(3);
  await expect(rowOf(desk, "Events", "Received")).toHaveCount(0);
  const about = desk.drawer.getByRole("note", { name: "Shown for" });
  await expect(about).toHaveText("Unpack the archive");
  await button(desk, "Whole flow").click();
  await expect(about).toHaveText("Whole flow");
  await button(desk, "Filters").click();
  await page.getByLabel("Event", { exact: true }).selectOption("Failed");
  await expect(rowOf(desk, "Events", ":")).toHaveText([/Failed<img src=x onerror=alert\(1\)>\.zip.*Unpack the archivefailure · \w/]);
  await desk.audit();
  await page.getByRole("button", { name: "Clear filters" }).click();
  await page.keyboard.press("Escape");

  await desk.drawer.getByRole("searchbox").fill('filename=reports.* component="Get files"');
  await expect(rowOf(desk, "Events", ":")).toHaveText([/Received/]);
  await desk.drawer.getByLabel("Follow renames and children").check();
  await rowOf(desk, "Events", /Sent.*january\.csv/).click();
  await expect(rowOf(desk, "Lineage", "Get files")).toContainText("reports.zip");
  await rowOf(desk, "Lineage", "Forked").click();
  await button(desk, "Its parent's lineage").click();
  await expect(rowOf(desk, "Lineage", "Forked into 3")).toBeVisible();
  await expect(rowOf(desk, "Lineage", "Sent")).toHaveCount(3);
  await button(desk, "Expand january.csv").click();
  await expect(rowOf(desk, "Lineage", "Sent")).toHaveCount(2);

  await page.emulateMedia({ colorScheme: "dark" });
  const lit = desk.canvas.locator('[role="group"][data-mark="lit"]');
  await expect(lit).toHaveCount(5);
  await desk.drawer.getByRole("slider", { name: "Time" }).press("Home");
  await expect(lit).toHaveText([/Get files/]);
  await expect(rowOf(desk, "Lineage", "Identify the file type")).toContainText("Later");
  await desk.audit();
  await button(desk, "Back to the search").click();
  await expect(desk.drawer.getByRole("searchbox")).toHaveValue(/^filename=reports/);
  await expect(lit).toHaveCount(0);
});

test("a lineage says when its origin is gone", async ({ desk, server, page }) => {
  const group = await server.load("csv-to-json");
  server.feed("csv-to-json");
  await server.startFlow(group, [(await server.node(group, "Get CSV files")).id]);
  await desk.open(group);
  const waiting = desk.wire("Get CSV files", "Name the schema");
  await expect(waiting).toHaveAccessibleName(/1 queued/);
  await waiting.click();
  const lineages = "**/millrace/lineage/*";
  const [response] = await Promise.all([page.waitForResponse(lineages), button(desk, "Lineage").click()]);
  const whole: Json = await response.json();
  await expect(rowOf(desk, "Lineage", "Received")).toBeVisible();
  const note = desk.drawer.getByRole("group", { name: "Origin" });
  await expect(note).toHaveCount(0);

  // History is dropped by whole segments, which would take this flow far more data.
  await page.route(lineages, (route) => route.fulfill({ json: { ...whole, unknownOrigins: [whole.events[0].flowFileUuid] } }));
  await page.reload();
  await expect(note).toHaveText(/Earlier events have left history/);
  await desk.audit();
});

test("text of one format is compared line by line, and a replay joins the lineage", async ({ desk, server, page }) => {
  const group = await server.load("csv-to-json", ({ flowContents }) => {
    const properties = { "Replacement Strategy": "Literal Replace", "Search Value": "Hammer", "Replacement Value": "Mallet" };
    const replacing = { name: "Reword", type: "org.apache.nifi.processors.standard.ReplaceText", properties, propertyDescriptors: {} };
    Object.assign(
      flowContents.processors.find(({ name }: Json) => name === "Convert CSV to JSON"),
      replacing,
    );
  });
  server.feed("csv-to-json");
  await server.startFlow(
    group,
    await Promise.all(["Get CSV files", "Name the schema", "Reword"].map(async (name) => (await server.node(group, name)).id)),
  );
  await desk.open(group);
  const waiting = desk.wire("Reword", "Rename to .json");
  await expect(waiting).toHaveAccessibleName(/1 queued/);
  await waiting.click();
  await button(desk, "Lineage").click();
  await expect(desk.drawer.locator(".cm-changedLine")).toHaveText(["North,Hammer,12", "North,Mallet,12"]);
  await desk.audit();
  await button(desk, "Show the output alone").click();
  await expect(desk.drawer.getByRole("cell", { name: "Mallet" })).toBeVisible();

  await button(desk, "Replay").click();
  await expect(rowOf(desk, "Lineage", "Replayed")).toBeVisible();
  await expect(rowOf(desk, "Lineage", "Content changed")).toHaveCount(2);
  await rowOf(desk, "Lineage", "Received").click();
  await button(desk, "Replay").press("Enter");
  await expect(page.getByText(/^Replay: \w/)).toBeVisible();
  await dataMenu(desk, "Reword", "Replay last event");
  await expect(waiting).toHaveAccessibleName(/3 queued/);
});
