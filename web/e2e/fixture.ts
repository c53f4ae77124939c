import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { Server } from "./server";

export { expect };

/** One user's browser. A test fails on a console error, a request to another host, or a modal dialog that it did not expect. */
export class Desk {
  /** Presses of a mouse button. A double click is one, and so is a drag. */
  clicks = 0;
  faults: string[] = [];
  /** Faults that the test provokes on purpose. */
  expected: RegExp[] = [];
  readonly page: Page;
  readonly server: Server;
  readonly canvas: Locator;
  readonly panel: Locator;
  readonly drawer: Locator;

  constructor(page: Page, server: Server) {
    this.page = page;
    this.server = server;
    this.canvas = page.getByRole("region", { name: "Canvas" });
    this.panel = page.getByRole("region", { name: "Side panel" });
    this.drawer = page.getByRole("region", { name: "Drawer" });
  }

  async watch(): Promise<this> {
    const { page } = this;
    const fault = (text: string): void => void (this.expected.some((pattern) => pattern.test(text)) || this.faults.push(text));
    page.on("console", (message) => message.type() === "error" && fault(`console: ${message.text()} ${message.location().url}`));
    page.on("pageerror", (error) => fault(`exception: ${error.stack}`));
    page.on("dialog", (dialog) => dialog.dismiss().then(() => fault(`dialog: ${dialog.message()}`)));
    page.on(
      "request",
      (request) =>
        /^(data|blob):/.test(request.url()) || request.url().startsWith(`${this.server.url}/`) || fault(`request: ${request.url()}`),
    );
    await page.exposeFunction("report", (what: number | string) => {
      if (typeof what === "number") this.clicks += what;
      else fault(what);
    });
    await page.addInitScript(() => {
      const { report } = window as unknown as { report: (what: number | string) => void };
      addEventListener("pointerdown", () => report(1), true);
      addEventListener("dblclick", () => report(-1), true);
      new MutationObserver(() => document.querySelector('[aria-modal="true"]') && report("modal")).observe(document, {
        childList: true,
        subtree: true,
      });
    });
    return this;
  }

  /** Opens a group, and signs in with the first start's link if this browser has not. */
  async open(group = "root", query = ""): Promise<void> {
    const { page, server } = this;
    if ((await page.context().cookies()).length === 0) {
      await page.request.post(`${server.url}/nifi-api/millrace/access/link`, { form: { secret: server.said(/#link=(\S+)/) } });
    }
    await page.goto(`${server.url}/nifi/#/process-groups/${group}${query && `?${query}`}`);
    await expect(this.canvas.locator(".react-flow__pane")).toBeVisible();
  }

  /** Restarts the server, and waits until the page has found it again by itself. */
  async restartServer(): Promise<void> {
    const lost = this.page.getByText("The server does not answer. Trying again.");
    this.expected.push(/net::ERR_|status of 503/);
    await this.server.stop();
    await expect(lost).toBeVisible();
    await this.server.start();
    await expect(lost).toBeHidden();
    this.expected.pop();
  }

  /** A card, by the start of its accessible name: "Get files", or "Get files, GetFile, running". */
  card = (name: string): Locator => this.canvas.getByRole("group", { name: startingWith(name) });

  /** The label of the connection between two cards. */
  wire = (from: string, to: string): Locator => this.canvas.getByRole("button", { name: ` from ${from} to ${to},` });

  /** Selects a card by a click that hits none of its buttons. */
  select = (name: string, options?: Parameters<Locator["click"]>[0]): Promise<void> =>
    this.card(name).click({ position: { x: 24, y: 12 }, ...options });

  /** Chooses from the context menu of a card. */
  async menu(name: string, item: string): Promise<void> {
    await this.select(name, { button: "right" });
    await this.page.getByRole("menuitem", { name: item, exact: true }).click();
  }

  /** Drags from the middle of an element to that of another, or to a point of the window. */
  async drag(from: Locator, to: Locator | { x: number; y: number }): Promise<void> {
    await from.hover();
    await this.page.mouse.down();
    const { x, y } = "x" in to ? to : await middleOf(to);
    await this.page.mouse.move(x, y, { steps: 6 });
    await this.page.mouse.up();
  }

  /** Checks the page as it is against WCAG 2.2 AA and axe's best practices. */
  async audit(): Promise<void> {
    await this.page.evaluate(() =>
      Promise.allSettled(
        document
          .getAnimations()
          .filter((a) => a instanceof CSSTransition)
          .map((a) => a.finished),
      ),
    );
    const { violations } = await new AxeBuilder({ page: this.page })
      .withTags(["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"])
      .analyze();
    expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`))).toEqual([]);
  }
}

export const startingWith = (text: string): RegExp => new RegExp(`^${text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")}(,|$)`);

export async function middleOf(element: Locator): Promise<{ x: number; y: number }> {
  const { x = 0, y = 0, width = 0, height = 0 } = (await element.boundingBox()) ?? {};
  return { x: x + width / 2, y: y + height / 2 };
}

/** Holds back the page's requests for some URLs, until the result is called. */
export async function hold(page: Page, urls: string): Promise<() => void> {
  let release = (): void => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  await page.route(urls, (route) => held.then(() => route.continue()));
  return release;
}

export const test = base.extend<{ environment: Record<string, string>; server: Server; desk: Desk }>({
  environment: [{}, { option: true }],
  server: async ({ environment }, use) => {
    const server = new Server();
    await server.start(environment);
    await use(server);
    await server.close();
  },
  desk: async ({ page, server }, use) => {
    const desk = await new Desk(page, server).watch();
    await use(desk);
    await page.close();
    expect(desk.faults).toEqual([]);
  },
});
