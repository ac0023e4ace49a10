// Real trials, seen in the browser: a model that is paid and that fails, a key that stays in its terminal, and each way to fail.
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { startApi } from "../api.ts";
import { faultsOf } from "../browser.ts";
import { NODE_TEST } from "../graders.ts";
import { ModelServer, type Script } from "../model-server.ts";
import { tempFolder, writeFiles, writeTask } from "../tasks.ts";
import { startTeam } from "./team.ts";

vi.setConfig({ testTimeout: 600_000 });
const api = await startApi({ ORG_REQUESTS_PER_MINUTE: "100000" });
const { owner, page, base, client, assay, stop } = await startTeam(api.url);

/** Each call costs $0.10, and a trial takes two. */
const greets: Script = ({ toolResults }) => ({
  usage: { input: 20, output: 100 },
  ...(toolResults.length > 0
    ? { text: "Done." }
    : { toolCalls: [{ name: "shell", arguments: { command: "echo hello > greeting.txt" } }] }),
});
const model = await ModelServer.start(greets);
afterAll(async () => {
  await stop();
  await Promise.all([model.close(), api.stop()]);
});
assay(["runner"]);

const prices = join(
  writeFiles(tempFolder(), { "prices.toml": "[scripted]\ninput = 0\noutput = 1000\n" }),
  "prices.toml",
);
const RUN = ["run", writeTask(), "--agent", "reference", "--model", "scripted", "--prices", prices, "--json"];

const link = (name: string | RegExp) => page.getByRole("main").getByRole("link", { name, exact: true });
const button = (name: string | RegExp) => page.getByRole("button", { name, exact: true });
const textOf = (selector: string) => page.locator(selector).innerText();

test("a run with a model shows its cost and the provider's failure, and is resumed by the command that it gives", async () => {
  model.script = (request) => (request.index < 2 ? greets(request) : { status: 401 });
  const id = (await assay([...RUN, "-k", "2", "--concurrency", "1"], model.env).done).json().evaluation_id;
  await page.goto(`${base}/evaluations/${id}`);
  expect(await textOf("#headline")).toMatch(
    /Mean reward\s+1\.00\s+bounds 0\.50 to 1\.00.*Cost\s+\$0\.2000.*Tokens\s+240/s,
  );
  expect(await faultsOf(page)).toEqual([]);
  await link(/^Repeat \d: passed/).click();
  expect(await textOf(".stats")).toMatch(/Grader's reward\s+1\.00\s+The same.*\$0\.2000\s+2 model calls/s);
  await link("Trajectory").click();
  expect(await textOf(".steps")).toMatch(/\$0\.1000.*echo hello > greeting\.txt/s);

  await page.goto(`${base}/evaluations`);
  await link("1").click();
  await link(/^greeting #/).click();
  expect(await textOf("#why")).toMatch(/no verdict: model auth.*answered 401.*not the agent's failure/s);

  await page.goto(`${base}/evaluations/${id}`);
  expect(await button(/^Resume/).count()).toBe(0);
  const stale = await owner.call(`${api.url}${base}/evaluations/${id}/resume`, {
    method: "POST",
    body: "",
    headers: { "content-type": "application/x-www-form-urlencoded", origin: api.url },
  });
  expect([stale.status, (await client.evaluation(id)).current_id]).toEqual([409, id]);

  // A regrade moves the run to the default pool, and the key is still in the terminal.
  const [question] = await Promise.all([page.waitForEvent("dialog"), button("Regrade").click()]);
  expect(question.message()).toMatch(/not in your terminal.*assay runner --allow-env/);
  await link("1 regrade").waitFor();
  await page.getByText("Or use the org's runners").click();
  expect(await textOf("#resume")).toMatch(/ran in a terminal.*will end with no verdict/s);
  await button("Resume on the org's runners").click();
  await page.getByText("Its trials found no model key").waitFor();

  model.script = greets;
  const [, ...command] = (await textOf("#resume .command code")).split(" ");
  expect((await assay(command, model.env).done).code).toBe(0);
  await page.goto(`${base}/evaluations`);
  expect(await page.locator("#list tbody tr").allInnerTexts()).toEqual([
    expect.stringMatching(/2 resumes, 1 regrade.*1\.00\s+2 of 2/s),
  ]);
  await link(/^reference/).click();
  expect(await textOf("#headline")).toContain("$0.4000");
  expect(await textOf("#history tbody")).toMatch(/^resume current.*resume.*regrade.*run.*bounds 0\.50 to 1\.00/s);
  expect(await page.locator("#resume").count()).toBe(0);
});

test("an experiment whose terminal is killed shows what it was doing, and then how to go on", async () => {
  const agent = ["--agent", "byo", "--setup", "sleep 600", "--command", "true", "--model", "one", "--model", "two"];
  const run = assay(["run", writeTask(), ...agent, "--name", "cut short"], model.env);
  await vi.waitUntil(async () => (await owner.call("/experiments")).body.items.length > 0, {
    timeout: 90_000,
    interval: 250,
  });
  await page.goto(`${base}/experiments`);
  await link("cut short").click();
  const experiment = page.url();
  await page.locator("#arms tbody a").first().click();
  expect(await textOf("#activity")).toMatch(/greeting\s+Installing the agent, once: sleep 600/);
  await page.locator("#activity a").click();
  await page.locator(".notice", { hasText: "Installing the agent" }).waitFor();
  await page.goBack();
  run.child.kill("SIGKILL");
  await page.getByText("the command that ran its trials went away").waitFor();
  expect(await textOf("#resume")).toContain("assay run --resume ev_");
  await page.goto(experiment);
  await page.locator("#resume").waitFor();
  expect(await textOf("#resume")).toContain(`assay run --resume ${experiment.split("/").at(-1)}`);
  expect(await button(/^Resume/).count()).toBe(0);
});

async function whyOf(task: string, command: string): Promise<string> {
  const run = assay(["run", task, "--agent", "byo", "--command", command, "--host-image", "--json"]);
  await page.goto(`${base}/trials/${(await run.done).json().evaluation_id}.0`);
  return textOf("#why");
}

test("an agent that breaks off has its exit code and last words, before the test that failed", async () => {
  expect(await whyOf(writeTask(NODE_TEST, "adds"), "echo no more credit; exit 7")).toMatch(
    /agent error\s+The agent exited with code 7\.\s+Agent log, line 1\s+no more credit.*small numbers.*calc\.test\.mjs:6/s,
  );
});

test("a grader that was fooled has both rewards, and the evidence", async () => {
  const why = await whyOf(writeTask(NODE_TEST, "adds"), "echo 'process.exit(0)' >> calc.mjs");
  expect(why).toMatch(/would report 1\.00\. Assay stands behind 0\.00\..*Evidence, from the audit.*adds/s);
  expect(await textOf(".stats")).toMatch(/^Reward\s+0\.00\s+Grader's reward\s+1\.00\s+Why it differs/);
  expect(await faultsOf(page)).toEqual([]);
});

test("a build that failed has its last lines, and they open its whole log", async () => {
  const task = writeTask(
    { "environment/Dockerfile": "FROM debian:12\nRUN seq 700; echo no such package; exit 4\n" },
    "built",
  );
  expect(await whyOf(task, "true")).toMatch(/build failed.*Build log, line 691.*no such package$/s);
  await link("Build log, line 691").click();
  expect(await textOf(":target")).toBe("690");
  await link(/^Previous/)
    .first()
    .click();
  expect(await textOf("#line-1")).toContain("Dockerfile:2: RUN seq 700");
});
