import type { Locator } from "@playwright/test";
import { expect, test } from "./fixture";
import { largeGroup } from "./large";
import { field, tabTo } from "./panel";
import { filesIn, tutorial } from "./server";

test.use({ colorScheme: "dark" });

// Its speed targets are measured by large.bench.ts.
test("scenario 8: by keyboard in the dark, build generate-to-file, and find one of 1,000 components", async ({ desk, server, page }) => {
  const { keyboard } = page;
  const { panel } = desk;
  const [content = ""] = Object.values(filesIn(tutorial("generate-to-file", "expected")));
  const search = async (text: string): Promise<void> => {
    await expect(page.getByRole("dialog").getByRole("combobox")).toBeFocused();
    await keyboard.type(text);
    await keyboard.press("Enter");
  };
  const type = async (input: Locator, text: string): Promise<void> => {
    await tabTo(input);
    await keyboard.press("ControlOrMeta+a");
    await keyboard.insertText(text);
  };
  const configure = async (kind: string, name: string, fill: () => Promise<void>): Promise<void> => {
    await expect(desk.card(kind)).toBeFocused();
    await keyboard.press("F2");
    await expect(field(desk.canvas, "Name")).toBeFocused();
    await keyboard.type(`${name}\n`);
    await expect(desk.card(name)).toBeFocused();
    await keyboard.press("Enter");
    await expect(panel.locator("[data-autofocus]")).toBeFocused();
    await fill();
    await keyboard.press("ControlOrMeta+Enter");
    await expect(panel.getByText("No changes to apply.")).toBeVisible();
    await desk.audit();
    await keyboard.press("Escape");
    await expect(desk.card(name)).toBeFocused();
  };

  await desk.open();
  await keyboard.press("a");
  await search("GenerateFlowFile");
  await configure("GenerateFlowFile", "Generate a line of text", () => type(field(panel, "Custom Text"), content));
  await keyboard.press("c");
  await search("PutFile");
  await configure("PutFile", "Write text files", async () => {
    await type(field(panel, "Directory"), "#{out}");
    await type(field(panel, "Value of #{out}"), "out");
    await tabTo(panel.getByRole("checkbox", { name: "Terminate success" }));
    await keyboard.press("Space");
  });
  await keyboard.press("c");
  await expect(page.getByRole("menuitem", { name: "failure" })).toBeFocused();
  await keyboard.press("Enter");
  await search("Funnel");
  await expect(desk.card("Funnel")).toBeFocused();
  await keyboard.press("ArrowLeft");
  await expect(desk.wire("Write text files", "Funnel")).toBeFocused();
  await keyboard.press("ArrowLeft");
  await expect(desk.card("Write text files, PutFile, stopped")).toBeFocused();

  await keyboard.press("ControlOrMeta+a");
  await keyboard.press("s");
  await expect.poll(() => Object.values(filesIn(server.path("out")))[0]).toBe(content);
  await keyboard.press("Shift+F10");
  await expect(page.getByRole("menu")).toBeVisible();
  await desk.audit();
  await keyboard.press("Escape");

  await largeGroup(server);
  await keyboard.press("/");
  await search("Step 17.19");
  await expect(desk.card("Step 17.19")).toBeFocused();
  await expect(desk.card("Step 17.19")).toBeInViewport({ ratio: 1 });
  await expect(field(panel, "Name")).toHaveValue("Step 17.19");
  expect(desk.clicks).toBe(0);
});
