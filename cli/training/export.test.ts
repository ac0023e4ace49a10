import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { digestBytes } from "../../sandbox-runner/engine/host/files.ts";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { calling, runScripted } from "../../test/scripted-agents.ts";
import { graderThatChecks, tempFolder, writeFiles, writeTask } from "../../test/tasks.ts";
import { byo, evaluate, shared, sharedClient } from "../../test/trials.ts";
import { follow } from "../evaluations/follow.ts";
import { pushTasks } from "../tasks/push.ts";
import { verifyFolder } from "./folder.ts";

const task = (name: string, changes = {}) =>
  writeTask({ "instruction.md": `Write hello to greeting.txt for ${name}.\u2028Thanks.\n`, ...changes }, name);
const push = async (folder: string) => pushTasks(await sharedClient(), await loadTasks([folder]));
const rowsIn = (folder: string) =>
  readFileSync(join(folder, "train.jsonl"), "utf8")
    .trimEnd()
    .split(/[\n\u2028]/)
    .map((line) => JSON.parse(line));
const manifestIn = (folder: string) => JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8"));
const newFolder = () => join(tempFolder(), "out");

const RIGHT = "echo hello > greeting.txt";
let right: Awaited<ReturnType<typeof evaluate>>;
let ids: string[];
let sft: string;

beforeAll(async () => {
  const [open, secret] = [task("train-open"), task("train-secret")];
  right = await evaluate([open, secret, task("train-broken", { "tests/test.sh": "exit 1" })], byo(RIGHT));
  const wrong = await evaluate([open, secret], byo("echo bye > greeting.txt"));
  ids = [right.evaluation.id, wrong.evaluation.id];
  // Only a version that never ran has the mark, and it is not the latest.
  await push(task("train-secret", { "task.toml": "[metadata.assay]\nheld_out = true\n" }));
  await push(task("train-secret", { "task.toml": "# The mark is gone.\n" }));
  sft = newFolder();
  const { code, stderr } = await shared.run(["train", "sft", ...ids, "--out", sft]);
  if (code !== 0) throw new Error(stderr);
});

test("the default is a dry run that counts, and writes nothing", async () => {
  const cwd = tempFolder();
  const report = (await shared.run(["train", "sft", ...ids, ...ids, "--json"], { cwd })).json();
  expect(report).toMatchObject({
    dry_run: true,
    files: [],
    training: null,
    warnings: [expect.stringMatching(/only its command line/)],
  });
  expect(report.counts).toEqual({
    trials: 5,
    included: 1,
    rows: 1,
    left_out: { held_out: 2, no_verdict: 1, low_reward: 1 },
  });
  expect(readdirSync(cwd)).toEqual([]);
});

test("SFT data has the successful trials, and its manifest accounts for all the others", async () => {
  expect(rowsIn(sft)).toMatchObject([
    {
      trial_id: right.trials[0]!.id,
      tools: [{ type: "function", function: { name: "shell" } }],
      messages: [
        { role: "user", content: expect.stringContaining("train-open.\u2028Thanks") },
        { role: "assistant", tool_calls: [{ function: { name: "shell", arguments: { command: RIGHT } } }] },
        { role: "tool", name: "shell" },
      ],
    },
  ]);
  const { trials, held_out, files } = manifestIn(sft);
  expect(trials.map((each: any) => each.left_out)).toEqual([null, "held_out", "no_verdict", "low_reward", "held_out"]);
  const secret = held_out.find((each: any) => each.task === "train-secret");
  expect(secret.digests).toHaveLength(3);
  expect(secret.digests).toContain(right.trials[1]!.task_digest);
  expect(files).toMatchObject([{ path: "train.jsonl", digest: digestBytes(readFileSync(join(sft, "train.jsonl"))) }]);
  expect(await shared.run(["train", "verify", sft])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Verified 1 row/),
  });
});

test("verify finds changed data, even when the digest was made to fit", async () => {
  const [row] = rowsIn(sft);
  const { id, task, task_digest } = right.trials[1]!;
  const edited = (rows: object[], fixDigest = true) => {
    const folder = newFolder();
    cpSync(sft, folder, { recursive: true });
    const data = rows.map((each) => `${JSON.stringify(each).replaceAll("\u2028", " ")}\n`).join("");
    const manifest = manifestIn(folder);
    if (fixDigest) manifest.files[0].digest = digestBytes(data);
    return writeFiles(folder, { "train.jsonl": data, "manifest.json": JSON.stringify(manifest) });
  };
  const problems = async (folder: string) =>
    (await verifyFolder(folder)).findings.map(({ problem }) => problem).join("\n");

  expect(await problems(edited([row]))).toBe("");
  expect(await problems(edited([row, { ...row, trial_id: id, task, task_digest }]))).toMatch(
    /held-out task train-secret/,
  );
  expect(await problems(edited([row, row]))).toMatch(/already in the data/);
  expect(await problems(edited([{ ...row, reward: 0.5 }]))).toMatch(/another task or reward/);
  expect(await problems(edited([{ ...row, messages: [] }]))).toMatch(/not a valid sft row\nlacks ev_/);
  expect(await problems(writeFiles(edited([row]), { "more.jsonl": "{}" }))).toBe("is not in the manifest");
  const gone = edited([row]);
  rmSync(join(gone, "train.jsonl"));
  expect(await problems(gone)).toBe("is missing");
  const changed = await shared.run(["train", "verify", edited([{ ...row, tools: [] }], false)]);
  expect(changed.code).toBe(1);
  expect(changed.stdout).toContain("train.jsonl does not match its digest");
});

test("GRPO groups a task's trials, and its checkpoint learns the better command", async () => {
  const out = newFolder();
  const report = (await shared.run(["train", "grpo", ...ids, "--out", out, "--execute", "--json"])).json();
  expect(report.groups).toEqual({ kept: 1, single_member: 0, no_variance: 0 });
  expect(rowsIn(out)).toMatchObject([
    { task: "train-open", rewards: [1, 0], advantages: [expect.closeTo(0.707, 3), expect.closeTo(-0.707, 3)] },
  ]);
  expect((await verifyFolder(out)).findings).toEqual([]);
  const agent = ["--agent", "byo", "--mount", report.checkpoint, "--command", "node /agent/agent.mjs --greedy"];
  expect((await shared.run(["run", task("train-open"), ...agent, "--json"])).json().summary.mean_reward).toBe(1);
});

test("a regrade with its parent gives each run once, with the later verdict", async () => {
  const parent = await evaluate([task("train-regraded"), task("train-carried")], byo(RIGHT));
  const client = await sharedClient();
  const [stricter] = await push(task("train-regraded", { "tests/test.sh": graderThatChecks("false") }));
  const started = await client.regrade(parent.evaluation.id, { tasks: [stricter!.id] });
  const { id } = await follow(client, started, new AbortController().signal);
  const { counts } = (await shared.run(["train", "sft", id, parent.evaluation.id, "--json"])).json();
  expect(counts).toEqual({ trials: 4, included: 1, rows: 1, left_out: { superseded: 2, low_reward: 1 } });
});

test("--held-out leaves out a task, and with nothing left nothing is written", async () => {
  const out = newFolder();
  const { code, stderr } = await shared.run(["train", "sft", ...ids, "--held-out", "train-open", "--out", out]);
  expect(stderr).toMatch(/No trial can be used \(4 held_out, 1 no_verdict\)/);
  expect([code, existsSync(out)]).toEqual([2, false]);
});

test("--held-out takes a user's suite, or a built-in one", async () => {
  await (await sharedClient()).createSuite({ name: "train-exam", tasks: ["train-open"] });
  const flags = ["--held-out", "train-exam", "--held-out", "horizon", "--json"];
  const { counts, held_out } = (await shared.run(["train", "grpo", ...ids, ...flags])).json();
  expect(counts.left_out).toEqual({ held_out: 4, no_verdict: 1 });
  const named = held_out.filter(({ why }: any) => why === "named").map((each: any) => each.task);
  expect(named).toEqual(expect.arrayContaining(["train-open", "ledger-evolve", "wave-pricing"]));
});

test("a model's run becomes its whole conversation, with the tools that it was offered", async () => {
  const reference = [task("train-model"), "--agent", "reference", "--model", "local-model"];
  const { id } = await runScripted(calling(["shell", { command: RIGHT }]), reference);
  const out = newFolder();
  expect((await shared.run(["train", "sft", id, "--out", out, "--json"])).json().warnings).toEqual([]);
  const [{ messages, tools }] = rowsIn(out);
  expect(messages).toMatchObject([
    { role: "system" },
    { role: "user", content: expect.stringContaining("train-model") },
    { role: "assistant", tool_calls: [{ function: { name: "shell", arguments: { command: RIGHT } } }] },
    { role: "tool", name: "shell", content: expect.stringContaining("exit code 0") },
    { role: "assistant", content: "Done." },
  ]);
  expect(tools.map((tool: any) => tool.function.name)).toContain("read_file");
});

test("bad input is refused by name, and a folder in use is left alone", async () => {
  const used = tempFolder();
  writeFileSync(join(used, "policy.json"), "{}");
  for (const [flags, message] of [
    [["--held-out", "train-opne"], /no task or suite "train-opne"\. Did you mean "train-open"/],
    [["--out", used], /is not an empty folder/],
    [["--seed", "1"], /Add --execute/],
    [["--execute", "--from", used], /policy\.json is damaged/],
  ] as const) {
    const { code, stderr } = await shared.run(["train", "sft", ...ids, ...flags]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  }
  expect(readdirSync(used)).toEqual(["policy.json"]);
});
