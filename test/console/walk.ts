import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";
import { actAs, clickTwice, questionsOf } from "../browser.ts";
import type { Person } from "../people.ts";
import type { Stage } from "./stage.ts";

/** By label. `true` ticks a box, and a file field takes a path. */
type Typing = Record<string, string | true>;
type Given<Value> = Value | ((stage: Stage, by: Person) => Value | Promise<Value>);

/** How to use one form. */
export interface Walk {
  /** A page that has it, within the org if its route is. */
  at: Given<string>;
  /** By default the owner. It is on this person's server. */
  by?: Given<Person>;
  /** A part of its address, where the page has several for this route. By default the first is taken. */
  of?: Given<string>;
  fill?: Given<Typing>;
  /** Typed over `fill`, it gets the form refused. Without it, a form in an org is refused by ending the sign-in. */
  wrong?: Given<Typing>;
  /** The question that it must ask first. */
  asks?: RegExp;
  /** On the page that it leads to. */
  shows?: RegExp;
  /** The rows that doing it once adds. By default one event in the audit log. */
  adds?: [table: string, rows: number];
  /** It leads to another site, where the browser is not sent. */
  isExit?: boolean;
}

export const isInOrg = (route: string) => route.startsWith("/app/:org");
export const patternOf = (route: string) => new RegExp(`^${route.replace(/:\w+/g, "[^/?]+")}(\\?|$)`);

const controlOf = (form: Locator, label: string) =>
  form
    .getByLabel(new RegExp(`^${label}`))
    .and(form.locator(":visible"))
    .first();

async function type(form: Locator, typing: Typing): Promise<void> {
  await form.evaluate((node: any) => {
    for (const fold of [node.closest("details"), ...node.querySelectorAll("details")]) fold?.setAttribute("open", "");
  });
  for (const [label, value] of Object.entries(typing)) {
    const control = controlOf(form, label);
    const kind = await control.evaluate((node: any) => node.type);
    if (value === true) await control.check();
    else if (kind === "select-one") await control.selectOption(value);
    else await (kind === "file" ? control.setInputFiles(value) : control.fill(value));
  }
}

/** What a person sees in it. A file cannot be kept, and a password must not be. */
function stateOf(form: Locator): Promise<{ kept: string[][]; texts: string[]; secrets: string[] }> {
  return form.evaluate((node: any) => {
    const controls = [...node.querySelectorAll("input, select, textarea")].filter(({ type }) => type !== "hidden");
    const valuesOf = (types: RegExp) => controls.filter(({ type, value }) => types.test(type) && value);
    return {
      kept: valuesOf(/^(?!password|file)/).map(({ name, value, checked }) => [name, value, String(checked)]),
      texts: valuesOf(/^(text|textarea|email|url|number)$/).map(({ value }) => value),
      secrets: valuesOf(/password/).map(({ value }) => value),
    };
  });
}

/** Sends what the browser would, from outside it, and gives the answer's status and address. */
async function copierOf(page: Page, button: Locator): Promise<() => Promise<string>> {
  const { action, fields } = await button.evaluate(async (node: any) => ({
    action: node.form.action as string,
    fields: await Promise.all(
      [...new (FormData as any)(node.form, node)].map(async ([name, value]) =>
        typeof value === "string" ? { name, value } : { name, file: value.name, bytes: [...(await value.bytes())] },
      ),
    ),
  }));
  const body = new FormData();
  for (const { name, value, file, bytes } of fields) body.append(name, value ?? new File([Buffer.from(bytes!)], file));
  const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");
  const headers = { cookie, origin: new URL(action).origin };
  return async () => {
    const response = await fetch(action, { method: "POST", body, headers, redirect: "manual" });
    await response.body?.cancel();
    return `${response.status} ${response.headers.get("location")}`;
  };
}

/**
 * Has the form refused, then double-clicks it while a copy is on its way, sends it again, and reloads the result.
 * `look` is given its page before all that.
 */
export async function walk(stage: Stage, page: Page, route: string, how: Walk, look: (at: string) => Promise<void>) {
  let by = stage.owner;
  const given = async <Value>(value: Given<Value>) => (value instanceof Function ? value(stage, by) : value);
  by = await given(how.by ?? by);
  const at = by.url + (isInOrg(route) ? stage.base : "") + (await given(how.at));
  const [fill, { db }] = [await given(how.fill ?? {}), by.url === stage.url ? stage : await stage.mailing()];
  await look(at);
  await actAs(page, by);
  await page.goto(at);
  const actions = await page
    .locator("form[method=post]")
    .evaluateAll((forms) => forms.map((form) => form.getAttribute("action") as string));
  const part = await given(how.of ?? "");
  const action = actions.find((each) => patternOf(route).test(each) && each.includes(part));
  expect(action, `a form of ${at}, which has ${actions.join(", ")}`).toBeDefined();
  const form = page.locator(`form[method=post][action="${action}"]`).first();
  const button = form.locator("button[type=submit]:enabled").first();
  const [table, rows] = how.adds ?? ["audit_events", 1];
  const count = async () => (await db.prepare(`select count(*) as n from ${table}`).first<number>("n"))!;
  const before = await count();

  await type(form, { ...fill, ...(await given(how.wrong ?? {})) });
  const typed = await stateOf(form);
  if (typed.kept.length + typed.secrets.length > 0) {
    if (!how.wrong) await page.context().clearCookies();
    await clickTwice(button);
    expect(await page.locator(":focus:is([role=alert], [aria-invalid])").count(), "the reason has the focus").toBe(1);
    const everything = (await page.content()) + (await page.evaluate<string>("JSON.stringify(sessionStorage)"));
    expect(typed.secrets.filter((secret) => everything.includes(secret))).toEqual([]);
    if (!how.wrong) {
      const shown = await page.locator(".command code").allTextContents();
      expect(shown).toEqual(typed.texts);
      await actAs(page, by);
      await page.getByRole("link", { name: "Sign in and go back" }).click();
      await page.waitForURL(at);
    }
    expect(await stateOf(form)).toEqual({ ...typed, secrets: [] });
    expect(await count()).toBe(before);
    await type(form, fill);
  }

  const copy = await copierOf(page, button);
  questionsOf(page).length = 0;
  const isDanger = await button.evaluate((node) => node.matches(".danger"));
  const [first] = await Promise.all(
    how.isExit
      ? [copy(), copy()]
      : [page.waitForRequest((request) => request.method() === "POST").then(copy), clickTwice(button)],
  );
  expect(first).toMatch(/^303 /);
  expect(await copy()).toBe(first);
  if (!how.isExit) {
    expect(questionsOf(page)[0] ?? "").toMatch(how.asks ?? /^$/);
    expect(isDanger && !how.asks, "a red button asks first").toBe(false);
    expect(await page.locator("body[data-refused]").count(), await page.locator("main").innerText()).toBe(0);
    if (how.shows) await page.getByRole("main").getByText(how.shows).first().waitFor();
    expect(await page.locator(".restored, #orphans > *").count(), "what was sent is offered again").toBe(0);
    const result = async () => [page.url(), await page.locator("h1, .notice.good .command code").allTextContents()];
    const shown = await result();
    const reloaded = await page.reload();
    expect([reloaded?.request().method(), reloaded?.status()]).toEqual(["GET", 200]);
    expect(await result()).toEqual(shown);
  }
  // A mailed link is made after the reply.
  await expect.poll(async () => (await count()) - before, { message: `new rows in ${table}` }).toBe(rows);
}
