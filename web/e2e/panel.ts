import type { Locator } from "@playwright/test";
import { type Desk, expect } from "./fixture";

/** A field of the panel, or of a service nested in it, by its label. */
export const field = (within: Locator, name: string): Locator =>
  within.getByRole("textbox", { name, exact: true }).or(within.getByRole("combobox", { name, exact: true }));

export const button = (within: Locator, name: string): Locator => within.getByRole("button", { name, exact: true });

export const service = (within: Locator, name: string): Locator => within.getByRole("group", { name, exact: true });

/** Clicks a field, and types over what it holds. */
export async function enter(input: Locator, text: string): Promise<void> {
  await input.click();
  await input.fill(text);
}

export async function choose(list: Locator, option: string): Promise<void> {
  await list.click();
  await list.page().getByRole("option", { name: option, exact: true }).click();
}

/** Presses Tab until an element has the focus. */
export async function tabTo(element: Locator): Promise<void> {
  await expect(element).toBeVisible();
  for (let presses = 0; presses < 80 && !(await element.evaluate((it) => it === document.activeElement)); presses++) {
    await element.page().keyboard.press("Tab");
  }
  await expect(element).toBeFocused();
}

export async function apply({ panel }: Desk): Promise<void> {
  await button(panel, "Apply").click();
  await expect(panel.getByText("No changes to apply.")).toBeVisible();
}
