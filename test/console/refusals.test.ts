// What happens to typed text, and what a refusal says, in the cases that the walk of every form does not reach.
import type { Page } from "playwright-core";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { actAs, faultsOf, MARKUP, openWindow, questionsOf, startBrowser } from "../browser.ts";
import { PASSWORD, type Person } from "../people.ts";
import { startStage } from "./stage.ts";

const [stage, browser] = await Promise.all([startStage(), startBrowser()]);
afterAll(() => Promise.all([browser.close(), stage.stop()]));
const { base, owner, send } = stage;
const TEXT = `A long thought.\n${MARKUP.replace(/[^ -~]/g, "")}`;

async function open(path: string, person: Person = owner): Promise<Page> {
  const page = await openWindow(browser, stage.url, person);
  onTestFinished(() => page.context().close());
  await page.goto(base + path);
  return page;
}
const press = (page: Page, name: string) =>
  Promise.all([page.waitForEvent("load"), page.getByRole("button", { name, exact: true }).click()]);
const focused = (page: Page) => page.locator(":focus").getAttribute("name");
/** What is said beside the field. */
const wrongWith = (page: Page, name: string) => page.locator(`.field:has([name="${name}"]) .wrong`).innerText();

async function startVerdict(by: Person): Promise<[Page, string]> {
  const at = await stage.make("/reviews", { trial_id: await stage.trial() });
  const page = await open(at, by);
  await page.getByLabel("Accept").check();
  await page.getByLabel("Rationale").fill(TEXT);
  return [page, at];
}

test("a rationale that loses the race is shown, through a refresh, on the page that says why", async () => {
  const [page, at] = await startVerdict(stage.reader);
  await send(`${at}/cancel`, {});
  await press(page, "Submit verdict");
  await page.evaluate("new Promise((resolve) => document.addEventListener('refreshed', resolve))");
  expect(await page.locator(":focus").innerText()).toMatch(/cancelled/);
  expect(await page.locator("#refusal code").textContent()).toBe(TEXT);
  expect(await faultsOf(page)).toEqual([]);
});

test("a rationale outlasts the sign-in, and comes back only to its writer", async () => {
  const writer = await owner.recruit("reviewer");
  const [page, at] = await startVerdict(writer);
  await writer.call("/auth/sign-out", { json: {} });
  await press(page, "Submit verdict");
  expect(await page.locator("main code").textContent()).toBe(TEXT);
  expect(await faultsOf(page)).toEqual([]);
  const back = await page.getByRole("link", { name: "Sign in and go back" }).getAttribute("href");
  await actAs(page, stage.reader);
  await page.goto(base + at);
  expect(await page.getByLabel("Rationale").inputValue()).toBe("");

  await page.context().clearCookies();
  await page.goto(back!);
  await page.getByLabel("Email").fill(writer.email);
  await page.getByLabel("Password").fill(PASSWORD);
  await press(page, "Sign in");
  expect(await faultsOf(page)).toEqual([]);
  await press(page, "Submit verdict");
  expect(await page.locator("main").innerText()).toContain("A long thought.");
  expect((await send(at)).submitted).toBe(1);
});

test("a prompt outlasts Approve, a refresh and the end of its session, until it is discarded", async () => {
  const at = await stage.session("waiting");
  const page = await open(at);
  await page.getByLabel("Prompt").fill(TEXT);
  await press(page, "Approve");
  await stage.until(at, ({ status }) => status === "idle");
  await page.locator("#heading").getByText("idle").waitFor();
  expect(await page.getByLabel("Prompt").inputValue()).toBe(TEXT);
  await page.getByText("This is what you had typed").waitFor();
  await press(page, "Close session");
  expect(await page.locator("#orphans").getByLabel("Prompt").inputValue()).toBe(TEXT);
  expect(await faultsOf(page)).toEqual([]);
  await page.getByRole("button", { name: "Discard" }).press("Enter");
  await page.reload();
  expect(await page.getByLabel("Prompt").count()).toBe(0);
});

test("signing out forgets what was typed", async () => {
  const page = await open("/projects", await owner.recruit("member"));
  await page.getByLabel("Slug").fill("private");
  expect(await page.evaluate("sessionStorage.length")).toBe(1);
  await page.locator(".menu summary").click();
  await press(page, "Sign out");
  expect(await page.evaluate("sessionStorage.length")).toBe(0);
});

test("a form that is sent with other values, after Back or under its old key, is a new action", async () => {
  const page = await open("/settings/keys");
  const once = page.locator("form[action$='/keys'] [name=once]");
  const key = await once.inputValue();
  const secrets = new Set<string>();
  for (const name of ["first", "second"]) {
    // As in a browser that kept the page.
    await once.evaluate((node, key) => node.setAttribute("value", key), key);
    await page.getByLabel("Name").fill(name);
    await press(page, "Create key");
    secrets.add(await page.locator("main code").innerText());
    await page.goBack();
  }
  expect(secrets.size).toBe(2);
  await page.goForward();
  expect(await faultsOf(page)).toEqual([]);
});

test("what is wrong is a sentence beside its field, which has the focus, even in a fold", async () => {
  const page = await open("/suites/new");
  await page.getByLabel("Name", { exact: true }).fill("empty");
  await press(page, "Create suite");
  expect([await wrongWith(page, "tasks"), await focused(page)]).toEqual(["Choose at least one task.", "tasks"]);
  expect(await faultsOf(page)).toEqual([]);

  await page.goto(`${base}/lab`);
  await page.getByLabel("greeting").check();
  const typeFolded = async (label: string, value: string) => {
    await page.getByLabel(label).fill(value);
    await page.getByText("More settings").click();
  };
  await page.getByText("More settings").click();
  await typeFolded("Trials at once", "0");
  await page.getByRole("button", { name: "Start run" }).click();
  expect([await wrongWith(page, "concurrency"), await focused(page)]).toEqual([
    expect.stringMatching(/to 1\.$/),
    "concurrency",
  ]);
  await page.getByLabel("Trials at once").fill("1");
  await typeFolded("Budget in USD", "0");
  await press(page, "Start run");
  expect([await wrongWith(page, "max_cost_usd"), await focused(page)]).toEqual([
    "Budget in USD must be more than 0.",
    "max_cost_usd",
  ]);
  expect(await faultsOf(page)).toEqual([]);
});

test("a call past a pack's last is told why, and No to a reset keeps the episode", async () => {
  const at = await stage.world(1);
  const page = await open(`${at}?tool=add`);
  await page.getByLabel("amount").fill("5");
  await send(`${at}/step`, { name: "look" });
  await press(page, "Call add");
  expect(await page.locator("#tools form [role=alert]").innerText()).toMatch(/has used all its calls/);
  await page.goto(base + at);
  await page.getByText("has used all its calls").waitFor();

  page.removeAllListeners("dialog");
  const asked = page.waitForEvent("dialog").then(async (dialog) => [dialog.message(), await dialog.dismiss()][0]);
  await page.getByRole("button", { name: "Discard the episode and reset" }).press("Enter");
  expect(await asked).toMatch(/episode and its 2 calls are lost/);
  expect(await page.locator(":focus").innerText()).toBe("Discard the episode and reset");
  await page.reload();
  expect((await send(at)).steps).toBe(2);
});

test("a credential is replaced only on purpose, and saving a name does not ask about artifacts", async () => {
  await send("/credentials/openai", { kind: "openai", value: "sk-1" }, { method: "PUT" });
  const page = await open("/settings/credentials");
  await page.getByLabel("Kind").selectOption("openai");
  await page.getByLabel("Key or token").fill("sk-2");
  await press(page, "Store credential");
  expect(await wrongWith(page, "replace")).toMatch(/There is a credential openai already/);
  await page.keyboard.press("Space");
  await page.getByLabel("Key or token").fill("sk-2");
  await press(page, "Store credential");
  await page.getByText("Stored openai.").waitFor();

  await page.goto(`${base}/settings`);
  await press(page, "Save");
  expect(questionsOf(page)).toEqual([]);
});

test("a custom suite and then another project give that project's default, with the pickers", async () => {
  await send("/suites", { name: "custom", tasks: ["greeting"] });
  await send("/projects", { slug: "other" });
  const page = await open("/results/protocol?suite=custom");
  await page.getByLabel("Project").selectOption("other");
  await press(page, "Show");
  expect([await page.getByLabel("Project").inputValue(), await page.getByLabel("Suite").inputValue()]).toEqual([
    "other",
    "horizon",
  ]);
  await page.goto(`${base}/lab?suite=custom`);
  await page.locator(".picker summary").click();
  await page.locator(".picker").getByRole("link", { name: "other" }).click();
  expect(await page.getByLabel("horizon").isChecked()).toBe(true);
});
