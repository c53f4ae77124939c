import { copyFileSync, renameSync } from "node:fs";
import { expect, test } from "./fixture";
import { apply, enter, field } from "./panel";
import { filesIn, tutorial } from "./server";

const BUDGET = 7;
const FEED_EVERY_MS = 250;

const rowsOf = (csv: string): string[] => csv.trim().split("\n").slice(1);

test("scenario 4: change a property and a parameter under a steady feed", async ({ desk, server }) => {
  const group = await server.load("excel-split");
  await server.startFlow(group);
  const fed: string[] = [];
  const feed = (): string => {
    const name = `book${fed.length}`;
    copyFileSync(tutorial("excel-split", "in/orders.xlsx"), server.path("arriving"));
    renameSync(server.path("arriving"), server.path("in", `${name}.xlsx`));
    fed.push(name);
    return name;
  };
  const written = (book: string, folder: string): string[][] =>
    Object.entries(filesIn(server.path(folder))).flatMap(([name, csv]) => (name.startsWith(`${book}-`) ? [rowsOf(csv)] : []));

  const feeding = setInterval(feed, FEED_EVERY_MS);
  try {
    await desk.open(group);
    await expect.poll(() => written("book0", "out").map((rows) => rows.length)).toEqual([3, 3, 3, 2]);
    await desk.select("Split into 3 rows each");
    await enter(field(desk.panel, "Records Per Split"), "5");
    await expect(desk.panel.getByText("Apply pauses “Split into 3 rows each” for a moment.")).toBeVisible();
    await apply(desk);

    await desk.select("Write CSV files");
    await expect(field(desk.panel, "Value of #{out}")).toHaveValue("out");
    await enter(field(desk.panel, "Value of #{out}"), "later");
    await apply(desk);
  } finally {
    clearInterval(feeding);
  }

  const last = feed();
  await expect.poll(() => written(last, "later").map((rows) => rows.length)).toEqual([5, 5, 1]);
  const everyRow = Object.values(filesIn(tutorial("excel-split", "expected")))
    .flatMap(rowsOf)
    .sort();
  for (const book of fed) {
    await expect.poll(() => [...written(book, "out"), ...written(book, "later")].flat().sort()).toEqual(everyRow);
  }
  expect(await server.ask(`GET /process-groups/${group}`)).toMatchObject({ runningCount: 5, stoppedCount: 0, invalidCount: 0 });
  console.log(`Scenario 4: ${desk.clicks} clicks, of ${BUDGET}`);
  expect(desk.clicks).toBeLessThanOrEqual(BUDGET);
});
