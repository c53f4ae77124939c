import { writeFileSync } from "node:fs";
import type { Locator } from "@playwright/test";
import { type Desk, expect } from "./fixture";
import type { Json, Server } from "./server";

/** Loads csv-to-json with the reader's header switch off, so that its file fails. */
export const loadWithoutHeader = (server: Server): Promise<string> =>
  server.load("csv-to-json", ({ flowContents }) => {
    flowContents.controllerServices.find(({ name }: Json) => name === "CSV reader").properties["Skip Header Line"] = "false";
  });

/** Writes files into "in", before anything takes them. */
export function put(server: Server, files: Record<string, string | Buffer>): void {
  for (const [name, content] of Object.entries(files)) writeFileSync(server.path("in", name), content);
}

/** The queues of the flow that hold something, once they hold so many FlowFiles in all. */
export async function queued(server: Server, count: number): Promise<Json[]> {
  const queues = async (): Promise<Json[]> => (await server.ask("GET /millrace/queues")).queues;
  await expect.poll(async () => (await queues()).reduce((sum, { queueSize }) => sum + queueSize.objectCount, 0)).toBe(count);
  return queues();
}

/** The row of a list in the drawer that has some text. */
export const rowOf = (desk: Desk, list: string, text: string | RegExp): Locator =>
  desk.drawer.getByRole("list", { name: list }).getByRole("button").filter({ hasText: text });

/** A filename, and a value, that must show as text. If it ran, the browser would report it as a fault. */
export const MARKUP = "<img src=x onerror=alert(1)>";

export const button = (desk: Desk, name: string | RegExp): Locator => desk.drawer.getByRole("button", { name, exact: true });

/** Chooses from the submenu "Data" of a card. */
export async function dataMenu(desk: Desk, card: string, item: string): Promise<void> {
  await desk.menu(card, "Data");
  await desk.page.getByRole("menuitem", { name: item, exact: true }).click();
}
