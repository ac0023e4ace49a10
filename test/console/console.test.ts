// One server, one runner and one browser: the journey of a new team, and then every page of what it leaves.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { afterAll, expect, test, vi } from "vitest";
import { Client } from "../../cli/client/client.ts";
import { pushTasks } from "../../cli/tasks/push.ts";
import { Connection } from "../../sandbox-runner/engine/client/connection.ts";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../api.ts";
import { sampleOf } from "../breadth.ts";
import { faultsOf, MARKUP, openWindow, startBrowser } from "../browser.ts";
import { TestHome } from "../cli.ts";
import { PASSWORD, Person } from "../people.ts";
import { script } from "../sessions.ts";
import { graderThatChecks, tempFolder, writeTask } from "../tasks.ts";
import { writeZip } from "../zip.ts";
import * as results from "./results.ts";
import * as reviews from "./reviews.ts";
import { declaredRoutes } from "./routes.ts";
import * as workspace from "./workspace.ts";

const [{ url, stop }, browser] = await Promise.all([
  startApi({ WEBHOOK_ALLOW_HOSTS: "127.0.0.1", ORG_REQUESTS_PER_MINUTE: "100000" }),
  startBrowser(),
]);
// A loaded machine is slow, and a test here opens dozens of pages.
vi.setConfig({ testTimeout: 900_000 });
const home = new TestHome();
let runner: ReturnType<TestHome["start"]> | undefined;
afterAll(async () => {
  runner?.child.kill();
  await Promise.all([browser.close(), runner?.done]);
  await Promise.all([stop(), home.remove()]);
});

const owner = new Person(url, "owner@example.com");
const base = "/app/owner";
const page = await openWindow(browser, url);
const visited: string[] = [];

const button = (name: string, on = page) => on.getByRole("button", { name, exact: true });
const link = (name: string | RegExp, on = page) => on.getByRole("main").getByRole("link", { name, exact: true });
const shown = (text: string | RegExp, on = page) => on.getByText(text).first().waitFor();

async function inspect(paths: (string | undefined)[], on: Page = page): Promise<void> {
  const faults: string[] = [];
  for (const path of paths) {
    faults.push(...(await faultsOf(on, path)));
    visited.push(new URL(on.url()).pathname);
  }
  expect.soft(faults).toEqual([]);
}

test("a visitor signs up by keyboard, and finds every page of a new org usable", async () => {
  await inspect(["/"]);
  await link("Create an account").click();
  await page.getByLabel("Name").focus();
  for (const text of ["Example team", owner.email]) {
    await page.keyboard.type(text);
    await page.keyboard.press("Tab");
  }
  await inspect([undefined]);
  await page.getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await page.waitForURL(`${base}/start`);
  await shown("No runner is connected");
  for (const { name, value } of await page.context().cookies()) owner.cookies.set(name, value);
  owner.org = "owner";

  const empty = [
    "/start",
    "/evaluations",
    "/compare",
    "/reviews",
    ...sampleOf(workspace.EMPTY_PAGES, 3),
    "/results/protocol",
  ];
  await inspect(empty.map((path) => base + path));
  expect(await page.locator("main").innerText()).toContain("no recorded runs");
});

test("the first trial takes two clicks, and its page follows it with no reload", async () => {
  await page.goto(`${base}/start`);
  await button("Run the solution").click();
  await link("Repeat 1: queued").waitFor();
  await page.getByLabel("Task", { exact: true }).fill("half typed");
  runner = home.start(["runner"], { env: { ASSAY_URL: url, ASSAY_API_KEY: (await owner.makeKey("owner")).key } });
  await link("Repeat 1: passed").waitFor();
  expect(await page.getByLabel("Task", { exact: true }).inputValue()).toBe("half typed");
  await link("Repeat 1: passed").click();
  await shown("signature verified");
});

let failure = "";

test("a task is uploaded and run twice, its failure is one click away, and the runs are compared", async () => {
  const check = 'grep -qx hello /app/greeting.txt || { echo "FAIL: greeting.txt should say hello"; false; }';
  const [task] = await loadTasks([writeTask({ "tests/test.sh": graderThatChecks(check) })]);
  const [zip, broken] = [join(tempFolder(), "greeting.zip"), join(tempFolder(), "broken.zip")];
  await writeZip(task!.files, zip);
  writeFileSync(broken, "not an archive");
  await page.goto(`${base}/tasks`);
  const upload = async (file: string) => {
    if (!(await button("Upload").isVisible())) await page.locator("summary", { hasText: /upload/i }).click();
    await page.getByLabel("ZIP archive").setInputFiles(file);
    await button("Upload").click();
  };
  await upload(broken);
  expect(await page.getByRole("alert").innerText()).toMatch(/ZIP/);
  await upload(zip);
  await link("Run").click();
  await page.waitForURL(/\/lab/);
  const lab = page.url();
  await page.getByLabel("Agent", { exact: true }).selectOption("oracle");
  await button("Start run").click();
  await link("Repeat 1: passed").waitFor();

  await page.goto(lab);
  await page.getByLabel("Agent", { exact: true }).selectOption("byo");
  await page.getByLabel("Command", { exact: true }).fill("echo goodbye > greeting.txt");
  await button("Start run").click();
  await link("Compare").waitFor();
  await link(/^Repeat 1: failed/).click();
  expect(await page.locator("#why").innerText()).toContain("FAIL: greeting.txt should say hello");
  failure = page.url();
  await link("Diff").click();
  await shown("+goodbye");
  await link("Artifacts").click();
  const [download] = await Promise.all([page.waitForEvent("download"), link("grader.log").click()]);
  expect(readFileSync(await download.path(), "utf8")).toContain("FAIL");

  await link("byo").click();
  await link("Compare").click();
  await button("Compare").click();
  expect(await page.getByRole("row", { name: /greeting/ }).innerText()).toMatch(/now fails\s+1\.00\s+0\.00/);
});

test("a tool call waits until it is approved", async () => {
  const policy = { rules: [{ decision: "ask", kinds: ["execute"] }] };
  const { body } = await owner.call("/sessions", { json: { model: "canned", repository_id: "assay-example", policy } });
  await owner.call(`/sessions/${body.id}/turns`, { json: { text: script({ run: "echo $((6 * 7))-approved" }) } });
  await page.goto(`${base}/sessions/${body.id}`);
  await button("Approve").waitFor();
  expect(await page.locator("main").textContent()).not.toContain("42-approved");
  await button("Approve").click();
  await expect.poll(() => page.locator("main").textContent()).toContain("42-approved");
  await owner.call(`/sessions/${body.id}/close`, { json: {} });
});

test("a change is shown whole for approval, and each turn that waits has its own cancel", async () => {
  const policy = { rules: [{ decision: "ask", paths: ["notes.txt"] }] };
  const { body } = await owner.call("/sessions", { json: { model: "canned", repository_id: "assay-example", policy } });
  await owner.call(`/sessions/${body.id}/turns`, { json: { text: script({ run: "seq 3100 > notes.txt" }) } });
  await page.goto(`${base}/sessions/${body.id}`);
  await button("Review the changes").click();
  await shown("A change needs approval");
  expect(await page.locator(".finding .diff").textContent()).toContain("+3100");
  await owner.call(`/sessions/${body.id}/turns`, { json: { text: "A wrong prompt" } });
  await button("Cancel turn 3").click();
  await shown("Turn 3 is cancelled");
  await button("Approve").click();
  expect((await owner.call(`/sessions/${body.id}/turns/2?wait_ms=25000`)).body.verdict).toBe("pass");
  await owner.call(`/sessions/${body.id}/close`, { json: {} });
});

test("two reviewers disagree blind, and an invited adjudicator settles it", async () => {
  await page.goto(failure);
  await button("Send for review").click();
  await page.waitForURL(/\/reviews\//);
  const other = await openWindow(browser, url);
  const judge = async (action: string, verdict: string, rationale: string, submit: string) => {
    await link(action, other).click();
    await other.getByLabel(verdict).check();
    const before = await other.content();
    await other.getByLabel("Rationale").fill(rationale);
    await button(submit, other).click();
    await other.locator("p, blockquote", { hasText: rationale }).first().waitFor();
    await other.context().clearCookies();
    return before;
  };
  for (const [verdict, rationale] of [
    ["Accept", "The zero is earned."],
    ["Reject", "The grader is too strict."],
  ] as const) {
    const { cookies } = await owner.recruit("reviewer");
    await other.context().addCookies([...cookies].map(([name, value]) => ({ name, value, url })));
    await other.goto(base);
    expect(await judge("Review", verdict, rationale, "Submit verdict")).not.toContain("The zero is earned.");
  }

  const { body } = await owner.call("/invitations", { json: { email: "judge@example.com", role: "adjudicator" } });
  await inspect([body.url], other);
  await other.getByLabel("Password").fill(PASSWORD);
  await button("Create account and join", other).click();
  expect(await judge("Adjudicate", "Reject", "Any greeting should do.", "Settle the review")).toContain(
    "The zero is earned.",
  );
  await other.context().close();
  await page.goto(failure);
  expect(await page.locator("main").innerText()).toMatch(/Reward\s+0\.00[^]*rejected, by an adjudicator/);
});

test("every page, full of markup and escapes, passes axe, the keyboard, 375 px and the dark", async () => {
  const client = new Client(new Connection({ url, apiKey: (await owner.makeKey("owner")).key }));
  const names = ["first", "second", MARKUP.replace("\u001b", "")];
  const tasks = await pushTasks(
    client,
    await loadTasks(names.map((name) => writeTask({ "instruction.md": name }, name))),
  );
  const paths = await Promise.all([
    results.seed(
      client,
      tasks.map(({ id }) => id),
      MARKUP,
    ),
    reviews.seed({ url, owner, client }),
    workspace.seed({ owner }),
  ]);
  await inspect(["/account", ...paths.flat().map((path) => base + path)]);
  await page.goto(`${base}/settings/runners`);
  await button("Make a token").click();
  await shown("Copy it now");
  await inspect([undefined]);

  // Redirects and downloads.
  const notPages = /^\/app\/owner(\/viewing|\/\*|\/.*\/(zip|patch|export))?$/;
  const isVisited = (route: string) =>
    visited.some((path) => new RegExp(`^${route.replace(/:\w+/g, "[^/]+")}$`).test(path));
  expect(declaredRoutes(base).filter((route) => !notPages.test(route) && !isVisited(route))).toEqual([]);
});

test("the menu signs out, and signing in leads back to the page that was asked for", async () => {
  await page.locator(".menu summary").press("Enter");
  await button("Sign out").click();
  await page.waitForURL("/sign-in");
  await page.goto(`${base}/evaluations?status=completed`);
  await page.getByLabel("Email").fill(owner.email);
  await page.getByLabel("Password").fill("not the password");
  await button("Sign in").click();
  expect(await page.getByRole("alert").innerText()).toContain("is wrong");
  await page.getByLabel("Password").fill(PASSWORD);
  await button("Sign in").click();
  await page.waitForURL(`${base}/evaluations?status=completed`);
});
