import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";
import type { Person } from "./people.ts";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
const FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
const WIDE = { width: 1280, height: 800 };
const NARROW = { width: 375, height: 700 };

/** For every name, log and rationale that a test seeds. `faultsOf` notices if it becomes markup or stays an escape. */
export const MARKUP = `<img src=x data-injected>"'&\u001b[31m\u202e`;

export function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found =
    process.env.ASSAY_CHROMIUM ?? names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (found) return found;
  throw new Error(
    "The console's tests need Chromium. Run `sudo apt-get install chromium`, or set ASSAY_CHROMIUM to its path.",
  );
}

export function startBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: findChromium(), args: FLAGS });
}

const seenNavigation = new WeakSet<Page>();
const complaints = new WeakMap<Page, string[]>();
const questions = new WeakMap<Page, string[]>();

/** A window with cookies of its own: the person's, if one is given. */
export async function openWindow(browser: Browser, url: string, person?: Person): Promise<Page> {
  const context = await browser.newContext({ baseURL: url, viewport: WIDE });
  context.setDefaultTimeout(90_000);
  const page = await context.newPage();
  if (person) await actAs(page, person);
  questions.set(page, []);
  const heard: string[] = [];
  complaints.set(page, heard);
  page.on("pageerror", (error) => heard.push(`script: ${error.message}`));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && heard.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || heard.push(`another host: ${request.url()}`));
  page.on("dialog", (dialog) => {
    questionsOf(page).push(dialog.message());
    // A second click's question can outlive its page.
    dialog.accept().catch(() => {});
  });
  return page;
}

export async function actAs(page: Page, { cookies, url }: Person): Promise<void> {
  await page.context().clearCookies();
  await page.context().addCookies([...cookies].map(([name, value]) => ({ name, value, url })));
}

/** What the window has asked. Each was answered with yes. */
export const questionsOf = (page: Page) => questions.get(page) ?? [];

/** The second click hangs up on the first one's request, and never lands on the next page. Waits for that page. */
export async function clickTwice(button: Locator): Promise<void> {
  await Promise.all([
    button.page().waitForEvent("load"),
    button.evaluate((node: any) => {
      setTimeout(() => node.click());
      setTimeout(() => node.click(), 20);
    }),
  ]);
}

/** Runs in the page. */
const PROBE = `(async (exclude, options) => {
  const faults = [];
  const { violations } = await axe.run({ exclude }, { resultTypes: ["violations"], ...options });
  for (const { id, nodes } of violations)
    faults.push(id + ": " + nodes[0].html.slice(0, 200) + " " + nodes[0].failureSummary);
  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth > clientWidth) faults.push("the page is " + scrollWidth + " px wide in a window of " + clientWidth);
  return faults;
})`;

const TEXT_AND_KEYS = `(() => {
  const faults = [];
  if (document.querySelector("[data-injected]")) faults.push("text became markup");
  if (/[\\u001b\\u202e]/.test(document.documentElement.outerHTML)) faults.push("a control character is in the page");
  for (const control of document.querySelectorAll("a, button, input:not([type=hidden]), select, textarea, summary")) {
    if (control.disabled || !control.checkVisibility()) continue;
    control.focus({ preventScroll: true });
    const name = control.outerHTML.slice(0, 120);
    if (document.activeElement !== control || control.tabIndex !== 0) faults.push("no key reaches " + name);
    else if (getComputedStyle(control).outlineStyle === "none") faults.push("focus does not show on " + name);
  }
  document.activeElement.blur();
  return faults;
})()`;

/**
 * What is wrong with the page at `path`, or with the one that is open: by axe, by keyboard, wide and light, then at
 * 375 px and dark. With ASSAY_SCREENSHOTS set to a folder, it leaves a picture of each there.
 */
export async function faultsOf(page: Page, path?: string): Promise<string[]> {
  const faults: string[] = [];
  if (path !== undefined) {
    const response = await page.goto(path);
    if (response?.status() !== 200)
      faults.push(`status ${response?.status()}: ${await page.locator("body").innerText()}`);
  }
  const { pathname, search } = new URL(page.url());
  const shoot = async (suffix: string) => {
    const name = `${(pathname.replace(/^\/app\//, "") + search).replace(/\W+/g, "-").slice(0, 120)}.${suffix}.png`;
    if (process.env.ASSAY_SCREENSHOTS)
      await page.screenshot({ path: join(process.env.ASSAY_SCREENSHOTS, name), fullPage: true, caret: "initial" });
  };
  // The navigation is the same on every page, and a third of axe's work.
  const exclude = JSON.stringify(seenNavigation.has(page) ? [".side"] : []);
  if (pathname.startsWith("/app/")) seenNavigation.add(page);
  await shoot("wide");
  await page.evaluate(AXE);
  faults.push(...(await page.evaluate<string[]>(`${PROBE}(${exclude}, {})`)));
  await page.keyboard.press("Tab");
  faults.push(...(await page.evaluate<string[]>(TEXT_AND_KEYS)));
  await Promise.all([page.setViewportSize(NARROW), page.emulateMedia({ colorScheme: "dark" })]);
  await shoot("narrow");
  // The other rules depend on neither width nor colour.
  const runOnly = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"];
  faults.push(
    ...(await page.evaluate<string[]>(`${PROBE}(${exclude}, ${JSON.stringify({ runOnly })})`)).map(
      (fault) => `narrow and dark: ${fault}`,
    ),
  );
  await Promise.all([page.setViewportSize(WIDE), page.emulateMedia({ colorScheme: "light" })]);
  return [...faults, ...(complaints.get(page)?.splice(0) ?? [])].map((fault) => `${pathname}${search}: ${fault}`);
}
