import type { Page } from "playwright-core";
import { declaredRoutes } from "./routes.ts";
import type { Stage } from "./stage.ts";
import { patternOf } from "./walk.ts";

/** The pages that are not for one who may only read. */
export const CLOSED = /\/new$|\/settings\/(webhooks|billing|audit)/;

/** Looks at pages in the window of a member who may only read. */
export class Reader {
  readonly #stage: Stage;
  readonly #page: Page;
  /** The routes that have not been opened yet. */
  readonly unseen: string[];

  constructor(stage: Stage, page: Page) {
    [this.#stage, this.#page] = [stage, page];
    this.unseen = declaredRoutes(stage.base).filter((route) => route.startsWith(stage.base));
  }

  /** What the page offers and the server would refuse. A link to a kind of page that is unseen is followed too. */
  async faultsOf(path: string): Promise<string[]> {
    const [page, { url }] = [this.#page, this.#stage];
    const status = (await page.goto(path))?.status();
    if (status !== (CLOSED.test(new URL(path, url).pathname) ? 403 : 200)) return [`${path} answers ${status}`];
    this.#isNew(new URL(path, url).pathname);
    const attributes = (selector: string, name: string) =>
      page.locator(selector).evaluateAll((nodes, name) => nodes.map((node) => node.getAttribute(name) as string), name);
    const actions = await attributes("main form[method=post]:has(button:enabled)", "action");
    const links = await attributes("a[href^='/app/']", "href");
    const faults: string[] = [];
    for (const action of actions) {
      // Whoever may use a form is told that this is none, so nothing is done.
      const answer = await page.request.post(action, { data: "nothing", headers: { origin: url } });
      if (answer.status() !== 400) faults.push(`${path} offers ${action}, which answers ${answer.status()}`);
    }
    for (const link of links) {
      const { pathname } = new URL(link, url);
      if (CLOSED.test(pathname)) faults.push(`${path} links to ${link}`);
      if (!this.#isNew(pathname)) continue;
      const answer = await page.request.get(link);
      if (!answer.ok()) faults.push(`${path} links to ${link}, which answers ${answer.status()}`);
      else if (answer.headers()["content-type"]?.startsWith("text/html")) faults.push(...(await this.faultsOf(link)));
    }
    return faults;
  }

  /** Takes the path's route off the list. */
  #isNew(path: string): boolean {
    const at = this.unseen.findIndex((route) => patternOf(route).test(path));
    if (at >= 0) this.unseen.splice(at, 1);
    return at >= 0;
  }
}
