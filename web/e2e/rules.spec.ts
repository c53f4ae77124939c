// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are NiFi's expressions
import type { Locator } from "@playwright/test";
import { type Desk, expect, test } from "./fixture";
import { apply, button, choose, field } from "./panel";
import type { Json } from "./server";

const NAME = "Name the schema";
const MARKUP = "</name><img src=x onerror=alert(1)> &amp; ]]>";

const FROM_NIFI = `<criteria>
    <flowFilePolicy>USE_ORIGINAL</flowFilePolicy>
    <rules>
        <actions>
            <attribute>size</attribute>
            <id>a1</id>
            <value> &lt;b&gt;large&lt;/b&gt;&#13;
</value>
        </actions>
        <comments>Over a kilobyte</comments>
        <conditions>
            <expression>\${fileSize:gt(1024)}</expression>
            <id>c1</id>
        </conditions>
        <id>r1</id>
        <name>large</name>
    </rules>
</criteria>`;

const rule = ({ panel }: Desk, number: number): Locator => panel.getByRole("group", { name: `Rule ${number}`, exact: true });

async function open(desk: Desk, annotationData?: string): Promise<{ group: string; id: string; saved: () => Promise<string> }> {
  const { server } = desk;
  const group = await server.load("csv-to-json");
  const { id } = await server.node(group, NAME);
  if (annotationData) await server.edit([`PUT /processors/${id}`, { component: { config: { annotationData } } }]);
  await desk.open(group);
  await desk.select(NAME);
  return { group, id, saved: async () => (await server.ask(`GET /processors/${id}`)).component.config.annotationData ?? "" };
}

test("rules are written, ordered and applied, and their text stays text", async ({ desk, server, page }) => {
  const { panel } = desk;
  const { group, id } = await open(desk);
  await button(panel, "Add a rule").click();
  await expect(field(rule(desk, 1), "Name of the rule")).toBeFocused();
  await page.keyboard.type(MARKUP);
  await field(rule(desk, 1), "Condition 1").fill("yes");
  await expect(rule(desk, 1)).toHaveAccessibleDescription(/^The condition "yes"/);
  await desk.audit();
  await field(rule(desk, 1), "Condition 1").fill("${filename:endsWith('.csv')}");
  await field(rule(desk, 1), "Action 1, attribute").fill("kind");
  await field(rule(desk, 1), "Action 1, value").fill(MARKUP);
  await expect(rule(desk, 1)).toHaveAccessibleDescription("");

  await button(panel, "Add a rule").click();
  await page.keyboard.type("any");
  await button(rule(desk, 2), "Add a condition").click();
  await expect(field(rule(desk, 2), "Condition 2")).toBeFocused();
  await page.keyboard.insertText("${fileSize:gt(0)}");
  await button(rule(desk, 2), "Remove condition 1").click();
  await field(rule(desk, 2), "Action 1, attribute").fill("kind");
  await button(rule(desk, 2), "Add an action").click();
  await expect(field(rule(desk, 2), "Action 2, attribute")).toBeFocused();
  await page.keyboard.type("seen");
  await field(rule(desk, 2), "Action 2, value").fill("${filename}");
  await button(rule(desk, 2), "Move up").press("Enter");
  await expect(button(rule(desk, 1), "Move up")).toBeFocused();
  await choose(field(panel, "When several rules apply"), "All change the FlowFile, and the last wins");
  await apply(desk);

  await page.reload();
  await expect(field(rule(desk, 2), "Name of the rule")).toHaveValue(MARKUP);
  await expect(panel.locator("img[src]")).toHaveCount(0);
  server.feed("csv-to-json");
  await server.startFlow(group, [(await server.node(group, "Get CSV files")).id, id]);
  await expect(desk.wire(NAME, "Convert CSV to JSON")).toHaveAccessibleName(/1 queued/);
  const { connections } = await server.ask(`GET /process-groups/${group}/connections`);
  const queue = `/flowfile-queues/${connections.find(({ sourceId }: Json) => sourceId === id).id}`;
  const [{ uuid }] = (await server.ask(`POST ${queue}/listing-requests`)).listingRequest.flowFileSummaries;
  expect((await server.ask(`GET ${queue}/flowfiles/${uuid}`)).flowFile.attributes).toMatchObject({
    kind: MARKUP,
    seen: "inventory.csv",
    "UpdateAttribute.matchedRule": MARKUP,
  });
});

test("NiFi's XML is read, and keeps all that an edit does not touch", async ({ desk, page }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  const { saved } = await open(desk, FROM_NIFI);
  await expect(field(rule(desk, 1), "Condition 1")).toHaveText("${fileSize:gt(1024)}");
  await expect(field(rule(desk, 1), "Comments on the rule")).toHaveValue("Over a kilobyte");
  await field(rule(desk, 1), "Name of the rule").fill("big\u0001");
  await expect(field(rule(desk, 1), "Name of the rule")).toHaveValue("big\ufffd");
  await field(rule(desk, 1), "Name of the rule").fill("big");
  await desk.audit();
  await apply(desk);
  expect(await saved()).toBe(FROM_NIFI.replace("<name>large", "<name>big"));

  await button(rule(desk, 1), "Remove the rule").click();
  await expect(button(desk.panel, "Add a rule")).toBeFocused();
  await apply(desk);
  expect(await saved()).toBe("");
});

test("broken XML is shown as it is, to be corrected", async ({ desk }) => {
  await open(desk, FROM_NIFI.replace("</criteria>", ""));
  await expect(field(desk.panel, "Rules as XML")).toHaveAccessibleDescription(/cannot be read/);
  await desk.audit();
  await field(desk.panel, "Rules as XML").fill(FROM_NIFI);
  await expect(field(rule(desk, 1), "Name of the rule")).toHaveValue("large");
});
