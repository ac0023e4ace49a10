// One command for 2 agents by 3 models, and then the same experiment in the console and in a file.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { Home } from "../cli/local/home.ts";
import { Client } from "../cli/sdk/index.ts";
import { openTrial } from "../core/evaluations/chain.ts";
import { faultsOf, openWindow, startBrowser } from "./browser.ts";
import { ModelServer } from "./model-server.ts";
import { GREETING_TASK, tempFolder, writeFiles } from "./tasks.ts";
import { shared, sharedClient } from "./trials.ts";

const AGENT = `
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
const content = readFileSync(process.env.ASSAY_INSTRUCTION, "utf8") + process.env.STYLE;
const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
  method: "POST",
  headers: { authorization: "Bearer " + process.env.OPENAI_API_KEY },
  body: JSON.stringify({ model: process.env.ASSAY_MODEL, temperature: 1, messages: [{ role: "user", content }] }),
});
execSync((await response.json()).choices[0].message.content);`;

const SOLVES: Record<string, RegExp> = { small: /^$/, medium: /easy/, large: /easy|hard/ };

test("two agents by three models", { timeout: 300_000 }, async () => {
  const { connection } = await sharedClient();
  const server = await ModelServer.start(({ model, messages, tools, toolResults }) => {
    const asked = messages.find(({ role }) => role === "user")!.text;
    const command = `echo ${SOLVES[model]!.test(asked) ? "hello" : "goodbye"} > greeting.txt`;
    if (tools.length === 0 || toolResults.length > 0) return { text: command };
    return { toolCalls: [{ name: "shell", arguments: { command } }] };
  });
  onTestFinished(() => server.close());
  const benchmark = ["matrix-easy", "matrix-hard", "other"].flatMap((name) =>
    Object.entries({ ...GREETING_TASK, "instruction.md": name }).map(([path, text]) => [`tasks/${name}/${path}`, text]),
  );
  const prices = { small: { input: 1, output: 2 }, medium: { input: 5, output: 10 }, large: { input: 20, output: 40 } };
  const cwd = writeFiles(tempFolder(), {
    ...Object.fromEntries(benchmark),
    "agent/main.mjs": AGENT,
    "prices.json": JSON.stringify(prices),
  });
  const line = [
    "run ./tasks --include matrix-* --agent reference --agent byo --model small --model medium --model large",
    "--mount agent --temperature 0.2 --env STYLE=terse --name sizes --tag journey --prices prices.json --max-trial-cost 1",
  ].flatMap((words) => words.split(" "));
  const assay = (...words: string[]) => shared.run(words, { cwd, env: server.env });
  const run = (...more: string[]) => assay(...line, "--command", "node /agent/main.mjs", ...more);

  expect((await run("--dry-run")).stdout).toContain(
    "6 arms × 2 tasks × 1 repeat: 12 trials. They can cost at most $12.00.",
  );
  expect(server.requests).toEqual([]);
  const { code, stdout, stderr } = await run();
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/^C +reference \(large\) +1\.00 .*\$0\.\d+/m);
  expect(stdout).toMatch(/^D +byo \(small\) +0\.00 .* -1\.00 \(/m);
  expect(stdout).toMatch(/Reward against cost:\n1\.0 ┤ +F +C\n/);
  expect(stdout).toMatch(/^matrix-hard +0\.00 +0\.00 +1\.00 +0\.00 +0\.00 +1\.00$/m);
  expect(new Set(server.requests.map(({ body }) => body.temperature))).toEqual(new Set([0.2]));
  expect(server.requests.filter(({ messages }) => messages[0]!.text.endsWith("terse"))).toHaveLength(6);

  const id = /exp_\w+/.exec(stdout)![0];
  const { evaluations } = (await assay("results", id, "--json")).json();
  expect(evaluations.map(({ summary }: any) => summary.mean_reward)).toEqual([0, 0.5, 1, 0, 0.5, 1]);
  const client = new Client({ url: connection.url, apiKey: new Home(shared.path).apiKey });
  const signed = await client.trial(evaluations[5].evaluation_id, evaluations[5].trials[0].id);
  expect(await openTrial(signed, await client.signingKeys())).toMatchObject({
    predicate: {
      record: {
        name: "sizes",
        tags: ["journey"],
        experiment_id: id,
        agent: { model: "large", parameters: { temperature: 0.2 }, env: { STYLE: "terse" } },
      },
    },
  });

  const browser = await startBrowser();
  onTestFinished(() => browser.close());
  const page = await openWindow(browser, connection.url);
  await page.goto((await assay("view", id, "--json")).json().url);
  const armsOn = async (on: typeof page) =>
    (await on.locator("table").first().locator("tbody tr").allInnerTexts()).map((row) => row.split(/\s+/).join(" "));
  await page.getByRole("heading", { name: "sizes" }).waitFor();
  const printed = stdout
    .split("\n")
    .slice(1, 7)
    .map((row) => row.split(/\s+/).join(" "));
  // The console also links each arm's failed trials.
  expect((await armsOn(page)).map((row) => row.replace(/ \d+ failed/, ""))).toEqual(printed);
  await page
    .getByRole("row", { name: /matrix-hard/ })
    .getByRole("link", { name: /failed/ })
    .first()
    .click();
  const sides = page.locator("#side-by-side .columns > div");
  await sides.last().waitFor();
  expect(await sides.allInnerTexts()).toEqual([
    expect.stringMatching(/\(small\).*echo goodbye/s),
    expect.stringMatching(/\(large\).*echo hello/s),
  ]);
  expect(await faultsOf(page)).toEqual([]);

  const report = join(cwd, "report.html");
  writeFileSync(report, (await assay("results", id, "--format", "html")).stdout);
  const offline = await openWindow(browser, "file://");
  await offline.context().setOffline(true);
  await offline.goto(pathToFileURL(report).href);
  expect(await armsOn(offline)).toEqual(printed);
  expect(await offline.locator("figure circle").count()).toBe(6);
  expect(await faultsOf(offline)).toEqual([]);
});
