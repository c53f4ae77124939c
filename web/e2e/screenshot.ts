import { join } from "node:path";
import { expect, test } from "./fixture";
import { repository } from "./server";

test("the README's picture", async ({ desk, page }) => {
  await desk.open();
  await page.getByRole("button", { name: /CSV to JSON/ }).click();
  const convert = desk.canvas.getByRole("group", { name: /ConvertRecord, running, 1 problem/ });
  await expect(convert).toBeVisible({ timeout: 120_000 });
  await page.waitForTimeout(30_000); // for the sparklines
  await convert.click({ position: { x: 24, y: 12 } });
  await desk.drawer.getByRole("tab", { name: "Preview" }).click();
  await expect(desk.drawer.getByRole("row", { name: "record.count" })).toBeVisible();
  await desk.canvas.getByRole("button", { name: "Fit" }).click();
  await page.mouse.move(0, 0);
  await page.waitForTimeout(1000);
  await page.screenshot({ path: join(repository, "docs/canvas.png") });
});
