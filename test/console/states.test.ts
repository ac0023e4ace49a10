// One server, one runner and one browser: each page says what is so, and goes on doing that while it is open.
import { readFileSync } from "node:fs";
import type { Route } from "playwright-core";
import { afterAll, expect, test, vi } from "vitest";
import { Client } from "../../cli/client/client.ts";
import { pushTasks } from "../../cli/tasks/push.ts";
import type { CannedStep } from "../../core/agents/spec.ts";
import { Connection } from "../../sandbox-runner/engine/client/connection.ts";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../api.ts";
import { faultsOf, openWindow, startBrowser } from "../browser.ts";
import { TestHome } from "../cli.ts";
import { startGitHub } from "../github.ts";
import { bareRepository, smallLoop } from "../loops.ts";
import { Person } from "../people.ts";
import { playPool, playTrials } from "../played-trial.ts";
import { startReceiver } from "../receiver.ts";
import { openSession, script, writeRepository } from "../sessions.ts";
import { type Files, graderThatChecks, tempFolder, writeTask } from "../tasks.ts";

const [{ url, stop }, browser] = await Promise.all([
  startApi({ WEBHOOK_ALLOW_HOSTS: "127.0.0.1", ORG_REQUESTS_PER_MINUTE: "100000" }),
  startBrowser(),
]);
vi.setConfig({ testTimeout: 600_000 });
const owner = await new Person(url).signUp();
const { key: apiKey } = await owner.makeKey("owner");
const client = new Client(new Connection({ url, apiKey }));
const [repositories, bare] = [tempFolder(), bareRepository()];
const grants = [repositories, bare].flatMap((path) => ["--allow-repository", path, "--allow-push", path]);
const startRunner = (...flags: string[]) =>
  new TestHome(tempFolder()).start(["runner", ...grants, ...flags], {
    env: { ASSAY_URL: url, ASSAY_API_KEY: apiKey, no_proxy: "*" },
  });
let runner = startRunner();
afterAll(async () => {
  runner.child.kill();
  await Promise.all([browser.close(), runner.done]);
  await stop();
});

const page = await openWindow(browser, url, owner);
const main = page.getByRole("main");
const open = (path: string) => page.goto(`/app/${owner.org}${path}`);
const button = (name: string) => main.getByRole("button", { name, exact: true });
const link = (name: string | RegExp) => main.getByRole("link", { name, exact: true }).first();
const shows = (text: string | RegExp, within = main) =>
  expect.poll(() => within.innerText(), { interval: 200, timeout: 120_000 }).toMatch(text);
const tile = (label: string) => page.locator(".stats > div", { hasText: label });
const inspect = async () => expect.soft(await faultsOf(page)).toEqual([]);

/** As when its tab comes into view, so that no test waits for a quiet page's next look. */
async function lookAgain(): Promise<void> {
  const asked = page.waitForResponse((response) => "assay-refresh" in response.request().headers());
  await page.evaluate(`document.dispatchEvent(new Event("visibilitychange"))`);
  await asked;
}

async function send(path: string, json?: object, method = json ? "POST" : "GET") {
  const { status, body } = await owner.call(path, { json, method });
  if (status >= 300) throw new Error(`${method} ${path}: ${body.detail}`);
  return body;
}
const until = (path: string, isSo: (body: any) => unknown) =>
  vi.waitUntil(async () => isSo(await send(path)), { timeout: 120_000, interval: 200 });
const completed = (id: string) => until(`/evaluations/${id}`, ({ status }) => status === "completed");
const push = async (name: string, files: Files = {}) =>
  (await pushTasks(client, await loadTasks([writeTask(files, name)])))[0]!;

async function example(settings: object, ...steps: CannedStep[]) {
  const at = `/sessions/${(await send("/sessions", { model: "canned", repository_id: "assay-example", ...settings })).id}`;
  await send(`${at}/turns`, { text: script(...steps) });
  return at;
}
const ASKS = { policy: { rules: [{ decision: "ask", kinds: ["execute"] }] } };

test("a session whose only turn failed has failed, and is not green, in the list and on its page", async () => {
  await send("/models", {
    id: "quitter",
    brain: { name: "script", command: "echo half > notes.txt; echo gave up >&2; exit 3" },
  });
  const at = await example({ model: "quitter" });
  await until(at, ({ status }) => status === "idle");
  await open("/sessions?status=idle");
  await shows("No session is idle");
  await link("Failed").click();
  await shows(/failed\s+agent error\s+pass, unfinished/);
  await link("Do as the script says.").click();
  await shows(/failed/, page.locator("#heading"));
  expect(await main.locator(".badge.good", { hasText: /^pass$/ }).count()).toBe(0);
  await link("See its logs").click();
  await shows("gave up");
  await inspect();
});

test("a request arrives on an open list, each turn keeps its own output and cancel, and a cancel costs no pass", async () => {
  await open("/sessions?status=waiting");
  await shows("No session is waiting");
  const at = await example(
    ASKS,
    { write: "notes.txt", content: "hi\n" },
    { run: "true" },
    { say: "The first is done." },
  );
  await link("Do as the script says.").click();
  await button("Approve").waitFor();
  for (const text of ["A wrong prompt", script({ run: "echo never" })]) await send(`${at}/turns`, { text });
  await button("Cancel turn 2").click();
  await shows("Turn 2 is cancelled.");
  await button("Approve").click();
  await until(at, ({ pending_requests }) => pending_requests[0]?.turn_id.endsWith(".3"));
  await button("Cancel turn 3").click();
  await shows(
    /The first is done[^]*Turn 1 completed[^]*Turn 3 · prompt[^]*withdrawn[^]*Turn 3 cancelled/,
    page.getByRole("log"),
  );
  await shows(/Contract\s+As of turn 1\.\s+pass\n/);
  await link("Approvals").click();
  await shows(/Turn 1\s+approved\s+by [^]*Turn 3\s+withdrawn/);
  expect(await main.textContent()).not.toMatch(/denied/i);
  await link("Turns").click();
  await shows(/completed\s+pass\s+1 file[^]*A wrong prompt\s+cancelled/);
  await inspect();
});

test("a refresh keeps typed text, focus, scrolling and folds, and text that has lost its form is not wiped", async () => {
  const at = await example({}, { run: "seq 200" });
  await until(at, ({ status }) => status === "idle");
  await open(at);
  await page.locator(".leaf summary").click();
  const [output, prompt] = [page.getByLabel("Output", { exact: true }), page.getByLabel("Prompt", { exact: true })];
  await output.evaluate((box) => (box.scrollTop = 100));
  await prompt.fill("half typed");
  await prompt.press("Home");
  await send(`${at}/turns`, { text: script({ say: "From elsewhere." }) });
  await lookAgain();
  await shows("Turn 2 completed");
  await page.keyboard.type("still ");
  expect([await prompt.inputValue(), await output.isVisible(), await output.evaluate((box) => box.scrollTop)]).toEqual([
    "still half typed",
    true,
    100,
  ]);

  await send(`${at}/close`, {});
  await page.getByText("has no place now for what you typed").waitFor();
  expect(await prompt.inputValue()).toBe("still half typed");
  await prompt.fill("");
  await shows("Closed by");

  await open("/sessions");
  const first = main.locator("tbody a").first();
  await first.focus();
  const rows = await main.locator("tbody tr").count();
  await example({});
  await lookAgain();
  await expect.poll(() => main.locator("tbody tr").count()).toBe(rows + 1);
  await page.keyboard.press("Enter");
  await page.waitForURL(`**${at}`);
});

test("a session shows its set-up, its approved diff and its pull request", async () => {
  const setup = "mkdir node_modules && echo installed 3 packages";
  const github = await startGitHub(
    writeRepository({ "agent.contract.yaml": `commands:\n  setup: ${setup}\n  test: test -f app.txt\n` }),
  );
  runner.child.kill();
  await runner.done;
  runner = startRunner("--allow-host", github.host);
  await send("/credentials/github", { kind: "git", url: github.url, value: github.token }, "PUT");
  const policy = { rules: [{ decision: "ask", paths: ["app.txt"] }] };
  const session = await openSession(client.connection, github.url, { policy });
  await session.send({ write: "app.txt", content: "one\n" });
  await open(`/sessions/${session.id}`);
  await button("Approve").waitFor();
  await link("Its commands, output and hosts").click();
  await page.locator("summary", { hasText: setup }).click();
  await shows(/prepared[^]*\ninstalled 3 packages/);
  await inspect();
  await button("Approve").click();
  await page.getByLabel("Push as").selectOption("pull_request");
  await button("Push").click();
  await shows(/#1\s+open/);
  expect(await link("#1").getAttribute("href")).toBe(github.pulls[0]!.html_url);

  await session.play({ write: "more.txt", content: "two\n" });
  await link("Set-up").click();
  await shows(/Nothing ran[^]*cached/);
  await button("Update the pull request").click();
  await until(`/sessions/${session.id}/push`, ({ push }) => push.number === 2 && push.status === "pushed");
  expect([github.pulls.length, github.git("show", `${session.branch}:more.txt`)]).toEqual([1, "two"]);
  await link("Approvals").click();
  await shows(/approved[^]*app\.txt[^]*\+one/);
  await inspect();
});

test("a set-up that fails shows why, one click from the session's page", async () => {
  const contract = "commands:\n  setup: echo no such package; exit 7\n  test: 'true'\n";
  const session = await openSession(
    client.connection,
    writeRepository({ "agent.contract.yaml": contract }, repositories),
  );
  await session.play({ say: "Hello" });
  await open(`/sessions/${session.id}`);
  await link("See its set-up").click();
  await shows(/Why it failed[^]*\nno such package\s+It exited with code 7/);
  await inspect();
});

test("a loop arrives on the list, links a claim to its fix, is pushed, and asks before it wipes a pass", async () => {
  await open("/loops");
  const { id } = await send("/loops", smallLoop({ repository: { source: bare, branch: "main" } }));
  await lookAgain();
  await link("small").click();
  await page.getByText("Branch and message").click();
  await page.getByLabel("Branch", { exact: true }).fill("for-review");
  await button("Push").click();
  await shows(/pushed[^]*for-review/, page.locator("#push"));
  expect(await button("Reopen one").getAttribute("data-confirm")).toMatch(/wipes the passes of 1 gate/);
  await link("Its commands, output and hosts").waitFor();
  await inspect();
  await link("its change").click();
  await shows(/-41[^]*\+42/);
  expect((await send(`/loops/${id}`)).status).toBe("finished");
});

const THREE = ["first", "second", "third"];

test("a sweep of three tasks that falls raises an alert, and its count follows the baseline", async () => {
  for (const name of THREE) await push(name, { "instruction.md": name });
  await send("/suites", { name: "three", tasks: THREE });
  const { id: baseline } = await send("/evaluations", { suite: "three", agent: { name: "oracle" } });
  await completed(baseline);
  await send("/sweeps", { name: "falls", suite: "three", agent: { name: "nop" }, cron: "0 0 1 1 *", baseline });
  await open("/sweeps/falls");
  const { evaluation_id: fallen } = await send("/sweeps/falls/runs", {});
  await shows(/regressed\s+-1\.00 on these tasks/);
  await shows(/1\s+in 1 run against/, tile("Regressions"));
  await inspect();
  await link("regressed").click();
  await shows("On these very tasks, B fell");
  await page.goBack();
  await page.getByText("Change the schedule").click();
  await page.getByLabel("Baseline", { exact: true }).fill(fallen);
  await button("Save").click();
  await shows(new RegExp(`0\\s+in 0 runs against ${fallen}`), tile("Regressions"));
  await shows("the baseline", page.locator("tbody"));
});

test("a sweep's cancelled run is partial, and its tiles are the whole sweep's on every page", async () => {
  await send("/sweeps", { name: "cut", suite: "three", agent: { name: "nop" }, cron: "0 0 1 1 *", pool: "cut" });
  const verdict = { status: "scored" as const, stages: [], failure_category: null, cause: null };
  for (const count of [3, 1]) {
    const { evaluation_id: id } = await send("/sweeps/cut/runs", {});
    await playPool(client, "cut", count, {}, (index) => ({ verdict: { ...verdict, reward: index === 0 ? 1 : 0 } }));
    await until(`/evaluations/${id}`, ({ summary }) => summary.scored === count);
    if (count < THREE.length) await client.cancel(id);
    await until("/sweeps/cut", ({ last_run }) => last_run.summary);
  }
  await open("/sweeps/cut");
  await shows(/partial[^]*partial: 1 of 3 scored/, page.locator("tbody tr").first());
  expect([await page.locator(".trend .hollow").count(), await page.locator(".trend .path").count()]).toEqual([1, 0]);
  await inspect();
  await open("/sweeps/cut?limit=1");
  const tiles = await page.locator(".stats").innerText();
  expect(tiles).toMatch(/0\.33\s+3 of 3 scored\s+Regressions\s+0/);
  await link("Next page").click();
  await shows("completed", page.locator("tbody"));
  expect(await page.locator(".stats").innerText()).toBe(tiles);
});

test("versions that differ only in a time limit say so", async () => {
  for (const seconds of [60, 90]) await push("timed", { "task.toml": `[agent]\ntimeout_sec = ${seconds}\n` });
  await open("/tasks/default/timed/versions");
  await link("time limit").click();
  await shows(/Changed: agent's time limit[^]*60 s\s+90 s/);
  await inspect();
});

test("the board's suite is chosen in the lab, and a project without it shows its default", async () => {
  await send("/projects", { slug: "other" });
  await open("/results/protocol");
  await link("Run this suite").click();
  expect(await page.getByRole("radio", { name: /horizon/ }).isChecked()).toBe(true);
  await open("/results/protocol?suite=three");
  await page.getByLabel("Project").selectOption("other");
  await button("Show").click();
  await shows(/no suite "three"/);
  expect([await page.getByLabel("Project").inputValue(), await page.getByLabel("Suite").inputValue()]).toEqual([
    "other",
    "horizon",
  ]);
});

test("a rollout's download has every episode, as its last resume or regrade left it", async () => {
  const download = async (id: string) => {
    await open("/rollouts");
    const row = page.getByRole("row", { name: id });
    const [file] = await Promise.all([page.waitForEvent("download"), row.getByRole("link", { name: "JSONL" }).click()]);
    return readFileSync(await file.path(), "utf8")
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
  };
  const large = await send("/rollouts", { tasks: ["first"], agent: { name: "nop" }, repeats: 450, pool: "idle" });
  await client.cancel(large.id);
  const resumed = await client.resume(large.id, {});
  await client.cancel(resumed.id);
  expect((await download(resumed.id)).map(({ trial_id }) => trial_id)).toEqual(
    Array.from({ length: 450 }, (_, index) => `${resumed.id}.${index}`),
  );

  await push("graded");
  const small = await send("/rollouts", { tasks: ["graded"], agent: { name: "byo", command: "true" } });
  await completed(small.id);
  const regraded = await client.regrade(small.id, {
    tasks: [(await push("graded", { "tests/test.sh": graderThatChecks("true") })).id],
  });
  await completed(regraded.id);
  expect(await download(regraded.id)).toMatchObject([{ reward: 1, trajectory: { steps: expect.any(Array) } }]);
});

test("a delivery arrives on an open page, and all are offered again only if one would be sent", async () => {
  const receiver = await startReceiver((response) => response.writeHead(500).end());
  const { id } = await send("/webhooks", { url: receiver.url, events: ["evaluation.cancelled"] });
  const all = button("Redeliver all that have not arrived");
  await open(`/settings/webhooks/${id}`);
  await button("Send a test event").click();
  await shows(/webhook\.test\s+failed/);
  expect(await all.count()).toBe(0);
  await client.cancel((await send("/evaluations", { tasks: ["first"], agent: { name: "nop" }, pool: "idle" })).id);
  await all.click();
  await shows("Sending 1 event again.");
  receiver.stop();
});

test("a review and a runner arrive on their open pages", async () => {
  const reviewer = await openWindow(browser, url, await owner.recruit("reviewer"));
  await Promise.all([reviewer.goto(`/app/${owner.org}/reviews`), open("/settings/runners")]);
  const id = await playTrials(client, "second", {});
  await lookAgain();
  await shows(new RegExp((await client.evaluation(id)).pool));
  await send("/reviews", { trial_id: `${id}.0` });
  await reviewer.getByRole("main").getByRole("link", { name: "Review", exact: true }).waitFor();
});

/** Until a refresh has been drawn, which is before the next is asked for. */
async function refreshed(): Promise<void> {
  await lookAgain();
  await lookAgain();
}

test("a refresh leaves a refused form its text, once the complaint has been cleared", async () => {
  await open("/projects");
  await page.getByLabel("Slug").fill("Not a slug");
  await page.getByLabel("Description").fill("Long in the writing.");
  await button("Create project").click();
  await main.getByRole("alert").waitFor();
  for (const text of ["Not a slu", "Not a slug"]) await page.getByLabel("Slug").fill(text);
  await refreshed();
  expect(await page.getByLabel("Description").inputValue()).toBe("Long in the writing.");
});

test("a refresh between two clicks does not make the second undo the first", async () => {
  await send("/projects", { slug: "twice" });
  await open("/projects/twice");
  const withholdAnswer = async (route: Route) => {
    await route.fetch({ maxRedirects: 0 });
    await route.fulfill({ status: 204 });
  };
  await page.route("**/twice/archive", withholdAnswer, { times: 1 });
  const toggle = button("Archive project").or(button("Restore project"));
  await toggle.click();
  await shows("archived", page.locator("#heading"));
  await Promise.all([page.waitForEvent("load"), toggle.click()]);
  expect(await toggle.innerText()).toBe("Restore project");
});
