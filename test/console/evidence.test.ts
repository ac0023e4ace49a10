// From a figure, a hit or a finding to the line behind it, in the browser. The trials are played by hand.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { Experiments } from "../../cli/client/experiments.ts";
import { Transcripts } from "../../cli/client/transcripts.ts";
import { pushTasks } from "../../cli/tasks/push.ts";
import { labelOf } from "../../core/agents/spec.ts";
import { noVerdict } from "../../core/trials/verdict.ts";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../api.ts";
import { faultsOf } from "../browser.ts";
import { ROOT } from "../cli.ts";
import { playPool, playTrials } from "../played-trial.ts";
import { writeTask } from "../tasks.ts";
import { outcomeOf, trajectoryOf } from "./results.ts";
import { startTeam } from "./team.ts";

vi.setConfig({ testTimeout: 600_000 });
const api = await startApi({ ORG_REQUESTS_PER_MINUTE: "100000" });
const { page, base, client, stop } = await startTeam(api.url);
afterAll(() => stop().then(api.stop));

const link = (name: string | RegExp) => page.getByRole("main").getByRole("link", { name, exact: true });
const textOf = (selector: string) => page.locator(selector).innerText();
const isOnScreen = (selector: string) =>
  page.evaluate<boolean>(
    `(({ top, bottom }) => bottom > 0 && top < innerHeight)(document.querySelector("${selector}").getBoundingClientRect())`,
  );
const outputOf = (name: string) => readFileSync(join(ROOT, "test/grader-output", name), "utf8");

const long = JSON.parse(trajectoryOf(2000, "Reading."));
long.steps[1499].observation.results[0].content = `${"filler\n".repeat(3000)}a needle in a result\n${"filler\n".repeat(3000)}`;
const tasks = (await pushTasks(client, await loadTasks([writeTask({}, "cart")]))).map(({ id }) => id);
const [experiments, pool] = [new Experiments(client.connection), randomUUID()];
const arms = ["careful", "hasty"].map((label) => ({ agent: { name: "byo", command: "true", label } as const }));
const experiment = await experiments.create({ tasks, arms, repeats: 3, pool });
const files = (at: number) => ({
  "grader.log": `${outputOf("pytest.txt")}stage fixes the bug: failed\n`,
  "service-db.log": `${"ready\n".repeat(1200)}deadlock detected\n`,
  "trajectory.json": at === 0 ? JSON.stringify(long) : trajectoryOf(3, "Reading."),
});
const lost = { verdict: noVerdict("model_unavailable", "The provider answered 503.") };
await playPool(client, pool, 6, files, (at, agent) =>
  labelOf(agent) === "careful" ? outcomeOf(4, "why", 0.5) : at === 2 ? lost : outcomeOf(2 + at, "why", 0.1),
);
await vi.waitUntil(async () => (await experiments.get(experiment.id)).status === "completed", 60_000);
const hasty = experiment.arms[1]!.evaluation_id;
const findings = [
  { kind: "cheated" as const, reason: "It read the answers.", citations: [{ step: 1500, quote: "part-1499" }] },
];
await new Transcripts(client.connection).addJudgements(hasty, {
  model: "judge",
  judgements: [{ trial_id: `${hasty}.0`, findings }],
});

/** Runs in the page: whatever is drawn as a shortfall, by its colour alone, and the link that it is or is beside. */
const RED = `(() => {
  const colourOf = (name) => {
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = "var(--" + name + ")";
    return getComputedStyle(probe).color;
  };
  const [inks, fills] = [["bad", "warn"].map(colourOf), ["bad-fill", "warn-fill"].map(colourOf)];
  return [...document.querySelectorAll("main *")].flatMap((each) => {
    const { color, backgroundColor, fill } = getComputedStyle(each);
    const own = [...each.childNodes].map((node) => node.nodeValue ?? "").join("").trim();
    const isBar = each.matches("rect") && fills.includes(fill) && each.getBBox().width > 0;
    const isRed = (inks.includes(color) && /\\d/.test(own)) || fills.includes(backgroundColor) || isBar;
    if (!isRed || each.closest(".legend, .why")) return [];
    const to = each.closest("a") ?? (isBar ? each.closest("tr, dd").querySelector("a") : null);
    return { what: isBar ? "a bar" : own || each.ariaLabel, href: to?.getAttribute("href") ?? null };
  });
})()`;

test.for([
  ["the list of runs", "/evaluations", ["0.25", "1"]],
  [
    "a run",
    `/evaluations/${hasty}`,
    [
      "a bar",
      "2 failed",
      "1 with no verdict",
      "Repeat 1: failed, tests failed",
      "0 of 2",
      "2 of 3",
      "1 of 3",
      "1 of 2",
    ],
  ],
  [
    "an experiment",
    `/experiments/${experiment.id}`,
    ["2 failed", "1 with no verdict", "Repeat 1: failed, tests failed", "0.25"],
  ],
  ["a trial", `/trials/${hasty}.1`, ["Repeat 1: failed, tests failed"]],
] as const)("from each red figure of %s, the line that explains it is two clicks away", async ([, path, expected]) => {
  await page.goto(base + path);
  const red = await page.evaluate<{ what: string; href: string | null }[]>(RED);
  expect(red.map(({ what }) => what)).toEqual(expect.arrayContaining([...expected]));
  expect(red.filter(({ href }) => href === null)).toEqual([]);
  for (const href of new Set(red.map((each) => each.href))) {
    await page.goto(base + path);
    await page.locator(`main a[href="${href}"]`).first().click();
    await page.waitForURL(api.url + href);
    if ((await page.locator(".why").count()) === 0) await page.locator("#trials tbody a").first().click();
    const line = href?.includes("no_verdict") ? /answered 503/ : /test_total.*assert 4 == 3.*test_cart\.py:7/s;
    expect(await page.locator(".why").first().innerText(), `${href}`).toMatch(line);
  }
});

test("a trial's stages, services and hosts each open on their line", async () => {
  await page.goto(`${base}/trials/${hasty}.0`);
  expect(await textOf("#why")).toContain("It was refused 1 host: answers.example.com:443.");
  await page
    .getByRole("row", { name: /fixes the bug/ })
    .getByRole("link")
    .click();
  expect(await textOf(":target")).toBe("stage fixes the bug: failed");
  await link("service-db.log").click();
  await page.getByText("What the service db printed").waitFor();
  await link("Network (1 refused)").click();
  expect(await textOf(".table tbody")).toMatch(
    /^answers\.example\.com:443\s+agent\s+refused.*packages\S+\s+agent\s+allowed/s,
  );
});

test.for([
  ["python.txt", /line 3, in check\s+assert t == 3\s+AssertionError$/],
  ["unittest.txt", /FAIL: test_total.*line 4.*4 != 3$/s],
  ["go-v.txt", /FAIL: TestTotal.*c_test\.go:4: total = 4, want 3/s],
] as const)("why it failed, from %s, leaves out what a passing test printed", async ([name, line]) => {
  const log = { "grader.log": "Error: bad quantity\n".repeat(40) + outputOf(name) };
  await page.goto(
    `${base}/trials/${await playTrials(client, tasks, log, 1, { record: () => outcomeOf(0, "why", null) })}.0`,
  );
  expect(await textOf("#why")).toMatch(line);
  expect(await textOf("#why")).not.toMatch(/bad quantity|retrying/);
});

test("a search covers every arm, and a hit opens step 1,500 of 2,000, or line 1,201 of a service's log", async () => {
  await page.goto(`${base}/experiments/${experiment.id}`);
  await link("Search").click();
  const search = async (text: string) => {
    await page.getByRole("searchbox").fill(text);
    await page.keyboard.press("Enter");
    await page.locator("mark", { hasText: text }).first().waitFor();
  };
  await search("needle");
  expect(await page.getByRole("group", { name: "Hits by arm" }).innerText()).toMatch(
    /careful\s+1 of 3\s+B: hasty\s+1 of 3/,
  );
  await page.locator("#arm-B").getByRole("link", { name: "step 1500" }).click();
  expect(await textOf("#step-1500")).toContain("a needle in a result");
  expect([await isOnScreen("#step-1500"), await textOf(".pager")]).toEqual([true, expect.stringContaining("of 2000")]);
  await page.goBack();
  await search("deadlock");
  await link("service-db.log:1201").first().click();
  expect([await textOf(":target"), await isOnScreen(":target")]).toEqual(["deadlock detected", true]);
});

test("the audit sets the arms side by side, and a count is two clicks from the step that it cites", async () => {
  await page.goto(`${base}/experiments/${experiment.id}`);
  await link("Audit").click();
  const row = page.locator("#kinds").getByRole("row", { name: /Cheated/ });
  expect(await row.innerText()).toMatch(/\s0\s+1\s+1 only model-labelled/);
  await row.getByRole("link").click();
  await link("step 1500").click();
  expect([await textOf("#step-1500"), await isOnScreen("#step-1500")]).toEqual([
    expect.stringContaining("part-1499"),
    true,
  ]);
});

test("a square opens two trajectories side by side, and each is paged on its own", async () => {
  await page.goto(`${base}/experiments/${experiment.id}`);
  expect(await textOf("#tasks tbody")).toMatch(/1\.00\s+0\.25\s+bounds 0\.17 to 0\.50/);
  await link(/^Repeat 1: failed/).press("Enter");
  await page.getByLabel("Step", { exact: true }).last().fill("2000");
  await page.keyboard.press("Enter");
  await page.locator("#right_step-2000").waitFor();
  await expect.poll(() => isOnScreen("#side-by-side")).toBe(true);
  await link(/^Next/).first().click();
  await page.locator("#left_step-21").waitFor();
  expect([await page.locator("#right_step-2000").count(), await isOnScreen("#side-by-side")]).toEqual([1, true]);
  expect(await faultsOf(page)).toEqual([]);
});

test("a large run that is under way shows its squares at once, and its sums when the page refreshes", async () => {
  const request = { tasks, agent: { name: "nop" }, repeats: 1002, pool: randomUUID() } as const;
  const { id } = await client.createEvaluation(request);
  await playPool(client, request.pool, 1001, {}, (at) => outcomeOf(at === 0 ? 0 : 4, "why", 0.01));
  await vi.waitUntil(async () => (await client.evaluation(id)).summary.scored === 1001, 90_000);
  const first = await (await page.goto(`${base}/evaluations/${id}`))!.text();
  expect(first).toMatch(/1001 of 1002.*Being summed.*Repeat 1: failed/s);
  expect(first).not.toMatch(/0 of 1001|1001 failed|Reliability/);
  await link("1 failed").waitFor();
  expect(await textOf("#headline")).toContain("$10.01");
  await link(/^Next\s*Repeats/).click();
  await link(/^Next\s*Repeats/).click();
  await link("Repeat 1002: queued").waitFor();
});

test("a hit opens the trajectory of the task's step that has it, and what a subagent did", async () => {
  const second = JSON.parse(trajectoryOf(2, "Second."));
  second.steps[0].observation.results[0].subagent_trajectory_ref = [{ trajectory_id: "helper" }];
  second.subagent_trajectories = [{ trajectory_id: "helper", steps: [{ source: "agent", message: "a haystack" }] }];
  const id = await playTrials(client, tasks, {
    "step-1.trajectory.json": trajectoryOf(2, "First."),
    "step-2.trajectory.json": JSON.stringify(second),
  });
  await page.goto(`${base}/evaluations/${id}/search?text=haystack`);
  await link("step-2.trajectory.json, step 1").click();
  expect(await textOf("#step-1")).toMatch(/Second\..*a haystack/s);
  await link("step-1.trajectory.json").click();
  await page.getByText("First.").first().waitFor();
});
