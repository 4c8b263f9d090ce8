import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { which } from "../support/needs.js";

const PATIENCE_MS = 60_000;

/** Without these, Chromium itself calls home. */
const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/**
 * One Chromium for the suite. It gives a function that opens a daemon's console in a new profile. The test
 * fails if that page throws, breaks its Content-Security-Policy, opens a dialog, or asks another origin for anything.
 */
export function useChromium() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: which("chromium"), args: QUIET });
  });
  afterAll(() => browser?.close());

  return async (origin: string, route = "", options: BrowserContextOptions = {}): Promise<Page> => {
    const context = await browser.newContext({ reducedMotion: "reduce", ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    const faults: string[] = [];
    await context.route(
      (url) => url.origin !== origin,
      (outside) => {
        faults.push(`asked for ${outside.request().url()}`);
        return outside.abort();
      },
    );
    const page = await context.newPage();
    page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
    // The policy stops a request before the route above could see it, and says so here.
    page.on("console", (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
    page.on("dialog", (dialog) => {
      faults.push(`a dialog: ${dialog.message()}`);
      void dialog.dismiss();
    });
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(`${origin}/#/${route}`);
    return page;
  };
}

export const eventually = <T>(read: () => Promise<T>) =>
  expect.poll(read, { timeout: PATIENCE_MS, interval: 150 });

/** What a reader sees in it, on one line. */
export const textOf = (where: Locator) =>
  eventually(async () => (await where.allInnerTexts()).join(" ").replace(/\s+/g, " "));

export const card = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const title = (page: Page) => textOf(page.getByRole("heading", { level: 1 }));
export const tab = (page: Page, name: string) =>
  page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name });
export const resource = (iri: string) => `resource?iri=${encodeURIComponent(iri)}`;

export async function search(page: Page, text: string) {
  await page.getByRole("searchbox", { name: "Search", exact: true }).fill(text);
  await page.keyboard.press("Enter");
}

export async function runQuery(page: Page, query: string) {
  await page.getByLabel("SPARQL query").focus();
  await page.keyboard.press("ControlOrMeta+A");
  await page.keyboard.insertText(query);
  await page.keyboard.press("Control+Enter");
}

export async function downloaded(page: Page, button: string) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: button }).click(),
  ]);
  return {
    name: download.suggestedFilename(),
    bytes: Buffer.concat(await (await download.createReadStream()).toArray()),
  };
}
