import type { Page } from "@playwright/test";
import { expect, test } from "./fixture";
import { largeGroup } from "./large";

const GESTURE_MS = 4000;

/** Pans in a circle, or zooms in and out, by one event in every frame, and returns the frames a second. */
const framesDuring = (page: Page, gesture: "pan" | "zoom"): Promise<number> =>
  page.evaluate(
    async ([gesture, duration]) => {
      const pane = document.querySelector(".react-flow__pane") as Element;
      const at = (angle: number) => ({
        bubbles: true,
        view: window,
        clientX: 400 + 300 * Math.cos(angle),
        clientY: 400 + 300 * Math.sin(angle),
      });
      if (gesture === "pan") pane.dispatchEvent(new MouseEvent("mousedown", at(0)));
      const start = await new Promise(requestAnimationFrame);
      let [frames, now] = [0, start];
      for (; now - start < duration; frames++) {
        const angle = ((now - start) / duration) * 4 * Math.PI;
        const wheel = { ...at(0), deltaY: -12 * Math.sin(angle) };
        pane.dispatchEvent(gesture === "pan" ? new MouseEvent("mousemove", at(angle)) : new WheelEvent("wheel", wheel));
        now = await new Promise(requestAnimationFrame);
      }
      pane.dispatchEvent(new MouseEvent("mouseup", at(0)));
      return (frames * 1000) / (now - start);
    },
    [gesture, GESTURE_MS] as const,
  );

/** The milliseconds from the next click to the frame after the one in which the panel has a field. */
const selectionTime = (page: Page): Promise<number> =>
  page.evaluate(async () => {
    const { timeStamp } = await new Promise<Event>((clicked) => addEventListener("click", clicked, { capture: true, once: true }));
    do await new Promise(requestAnimationFrame);
    while (!document.querySelector('[data-part][aria-current="true"]') || !document.getElementById("panel"));
    await new Promise(requestAnimationFrame);
    return performance.now() - timeStamp;
  });

test("a running group of 1,000 components", async ({ desk, server, page }) => {
  const report = (what: string, value: number, unit: string): void =>
    console.log(`${what.padEnd(44)} ${value.toFixed(0).padStart(5)} ${unit}`);
  const group = await largeGroup(server);
  await server.startFlow(group);
  await page.addInitScript(() => {
    const look = (): void => {
      const drawn = document.querySelectorAll('[aria-label$=", running"]').length === 500;
      requestAnimationFrame(drawn ? () => performance.mark("drawn") : look);
    };
    look();
  });
  await desk.open(group);
  const opened = await page.waitForFunction(() => performance.getEntriesByName("drawn")[0]?.startTime);
  report("Opening, with an empty cache", (await opened.jsonValue()) ?? 0, "ms");
  await page.waitForTimeout(2000);
  report("Panning, all in view", await framesDuring(page, "pan"), "frames a second");
  report("Zooming, from all in view", await framesDuring(page, "zoom"), "frames a second");
  await page.keyboard.press("1");
  await expect(desk.canvas.locator(".figures").first()).toBeVisible();
  await page.waitForTimeout(1000);
  report("Panning at actual size, with live figures", await framesDuring(page, "pan"), "frames a second");
  report("Zooming, from actual size", await framesDuring(page, "zoom"), "frames a second");
  await page.keyboard.press("0");
  await page.waitForTimeout(1000);
  const selected = selectionTime(page);
  await desk.card("Step 5.5").click();
  report("Selecting", await selected, "ms");
});
