import { randomUUID } from "node:crypto";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { collect } from "../../../cli/client/pages.ts";
import { writeExport } from "../../../cli/exports/write.ts";
import { verifyExport } from "../../../cli/sdk/index.ts";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { DAY_MS } from "../../../core/accounts/limits.ts";
import { type Evaluation, isFinished } from "../../../core/evaluations/evaluation.ts";
import { TrialInput } from "../../../core/evaluations/job.ts";
import { ReportOutcomes } from "../../../core/jobs/protocol.ts";
import { NO_USAGE } from "../../../core/trials/record.ts";
import { noVerdict } from "../../../core/trials/verdict.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { LOG, leaseByHand, reportOf } from "../../../test/by-hand.ts";
import { chanceOf } from "../../../test/chaos/chance.ts";
import { ROOT, TestHome } from "../../../test/cli.ts";
import { tempFolder, writeTask } from "../../../test/tasks.ts";

const { url, ours, db, tick, stop } = await startApi();
afterAll(stop);
const { client } = ours;

const folderOf = (name: string, grader: number) => writeTask({ "tests/test.sh": `# ${name} ${grader}\n` }, name);
/** Three graders for each of two tasks. */
const versions = [];
for (const grader of [0, 1, 2])
  versions.push(await pushTasks(client, await loadTasks([folderOf("a", grader), folderOf("b", grader)])));
const idsOf = (grader: number): string[] => versions[grader].map(({ id }) => id);

const start = (repeats: number) =>
  client.createEvaluation({ tasks: idsOf(0), agent: { name: "nop" }, repeats, pool: randomUUID() });

type Lease = Awaited<ReturnType<typeof leaseByHand>>[number];
let draws = 0;

/** A null reward is no verdict. Each run of the agent has a token count of its own, which a regrade carries on. */
async function report(lease: Lease, reward: number | null, hasWork = true) {
  const usage = TrialInput.parse(lease.input).stored?.usage ?? { ...NO_USAGE, tokens: ++draws };
  const changes = { usage, ...(reward === null && { verdict: noVerdict("needs_running_service", "It is gone.") }) };
  const artifacts = hasWork ? [LOG, { ...LOG, name: "workspace.json" }] : [LOG];
  const json = { reports: [await reportOf(lease, reward ?? 0, changes, artifacts)] };
  const { outcomes } = await client.connection.json(ReportOutcomes, "/runner/results", { json, token: lease.token });
  return { isAccepted: outcomes[0]!.outcome === "accepted", draw: usage.tokens };
}

async function ended(id: string): Promise<Evaluation> {
  await vi.waitUntil(async () => isFinished(await client.evaluation(id)), { interval: 30, timeout: 30_000 });
  return client.evaluation(id);
}

/** Reports these rewards for the first jobs, and cancels any others. Gives the kind and number of every job. */
async function play({ id, pool }: Evaluation, rewards: (number | null)[]): Promise<string[]> {
  const leases = (await leaseByHand(client.connection, pool, 4)).toSorted((a, b) => a.job.index - b.job.index);
  for (const [at, reward] of rewards.entries()) await report(leases[at]!, reward);
  if (leases.length > rewards.length) await client.cancel(id);
  await ended(id);
  return leases.map(({ job }) => `${job.kind} ${job.index}`);
}

const rewardsOf = async (id: string) => (await client.trials(id)).map(({ reward }) => reward);

test.concurrent.for([1, 2, 3, 4, 5, 6])(
  "no sequence of commands draws a scored trial again (seed %i)",
  async (seed) => {
    const chance = chanceOf(seed);
    const pick = <Item>(label: string, items: readonly Item[]) => items[Math.floor(chance(label) * items.length)]!;
    const line = [await start(2)];
    const { id: line_id, pool } = line[0]!;
    /** By trial: the run of the agent that was scored, and each grader's one score for it. */
    const scored = new Map<number, { draw: number | null; by: Map<string, number> }>();

    async function runCurrent(mayRunAgent: boolean) {
      const { id } = line.at(-1)!;
      const leases = await leaseByHand(client.connection, pool, 4);
      if (leases.length > 0) await expect(client.resume(line_id, {})).rejects.toMatchObject({ code: "not_finished" });
      const cutAt = chance("cancel") < 0.4 ? Math.floor(chance("cut") * leases.length) : Infinity;
      for (const [at, lease] of leases.entries()) {
        const { kind, index } = lease.job;
        const { digest } = TrialInput.parse(lease.input).task;
        if (kind === "trial")
          expect({ mayRunAgent, hasScore: scored.has(index) }).toEqual({ mayRunAgent: true, hasScore: false });
        else expect(scored.get(index)?.by.get(digest)).toBeUndefined();
        if (at === cutAt) await client.cancel(id);
        const reward = pick("reward", [0, 0.5, 1, null, null]);
        const { isAccepted, draw } = await report(lease, reward, reward !== null || chance("work") < 0.7);
        expect(isAccepted).toBe(at < cutAt);
        if (!isAccepted || reward === null) continue;
        if (!scored.has(index)) scored.set(index, { draw, by: new Map() });
        scored.get(index)!.by.set(digest, reward);
      }
      const evaluation = await ended(id);
      const results = (await client.trials(id)).filter(({ status }) => status === "scored");
      expect(results.map(({ index, tokens, reward }) => [index, tokens, reward])).toEqual(
        [...scored]
          .sort(([a], [b]) => a - b)
          .map(([index, { draw, by }], at) => [index, draw, by.get(results[at]?.task_digest ?? "")]),
      );
      const kept = results.filter(({ index, task_digest }) => task_digest !== evaluation.tasks[index >> 1]!.digest);
      expect(evaluation).toMatchObject({ line_id, summary: { scored: scored.size }, kept_scores: kept.length });
      return evaluation;
    }

    let current = await runCurrent(true);
    for (let step = 0; step < 10; step++) {
      const [named, isResume] = [pick("named", line).id, chance("command") < 0.4];
      const request = {
        tasks: idsOf(pick("grader", [0, 1, 2])),
        only: pick("only", [undefined, undefined, ["a"], ["b"]]),
      };
      // The other seeds are at work meanwhile, so this also archives their lines at every stage.
      if (seed % 2 === 0 && chance("archive") < 0.5) await tick(Date.now() + 2 * DAY_MS);
      line.push(await (isResume ? client.resume(named, {}) : client.regrade(named, request)));
      expect(line.at(-1)).toMatchObject({ parent_id: current.id });
      current = await runCurrent(isResume && !(current.grades_only && current.status === "cancelled"));
    }
    const listed = await collect(client.evaluations({ line: line[3]!.id }));
    expect(listed.map(({ id, current_id }) => [id, current_id]).reverse()).toEqual(
      line.map(({ id }) => [id, current.id]),
    );
    expect(await collect(client.evaluations({ line: line_id, current: true }))).toMatchObject([{ id: current.id }]);
  },
);

test("of resumes that are asked for at once, one is made", async () => {
  const run = await start(1);
  await play(run, [1, null]);
  const answers = await Promise.allSettled([1, 2, 3, 4].map(() => client.resume(run.id, {})));
  const refusals = answers.flatMap((answer) => (answer.status === "rejected" ? answer.reason.toDocument().status : []));
  expect(refusals).toEqual([409, 409, 409]);
  expect(await play(await client.current(run.id), [0])).toEqual(["trial 1"]);
});

test("a regrade that is cancelled or has no verdict leaves the scores, and the export verifies", async () => {
  const run = await start(2);
  await play(run, [0, 0, 0.5, 0.5]);
  await db
    .prepare("update trials set detail = json_set(detail, '$.duration_ms', 60000) where evaluation_id = ?")
    .bind(run.id)
    .run();
  const cut = await client.regrade(run.id, { tasks: idsOf(1) });
  await play(cut, [1]);
  expect(await rewardsOf(cut.id)).toEqual([1, 0, 0.5, 0.5]);

  const rest = await client.resume(cut.id, {});
  expect(await play(rest, [1, null, 1])).toEqual(["regrade 1", "regrade 2", "regrade 3"]);
  expect(await client.trials(rest.id)).toMatchObject([
    { reward: 1, duration_ms: 60_000, regrade_ms: 1, carried_from: cut.id },
    { reward: 1, duration_ms: 60_000, regrade_ms: 1, carried_from: null, task_digest: versions[1][0].digest },
    {
      reward: 0.5,
      carried_from: run.id,
      task_digest: versions[0][1].digest,
      regrade_failure: { cause: "It is gone." },
    },
    { reward: 1, regrade_failure: null },
  ]);
  expect(await rewardsOf(run.id)).toEqual([0, 0, 0.5, 0.5]);
  expect(await client.compare(rest.id, rest.id)).toMatchObject({ is_complete: false });
  const usage = await (await ours.request("/billing/usage?limit=1")).json();
  expect(usage).toMatchObject({ items: [{ evaluation_id: rest.id, scored_trials: 2, duration_ms: 2 }] });

  const folder = join(tempFolder(), "export");
  await writeExport(client, rest.id, folder);
  const { keys }: any = await (await ours.request("/signing-keys")).json();
  expect(await verifyExport(folder, [keys[0].public_key])).toMatchObject({ ok: true, signed_results: 4 });
});

test("the terminal regrades some tasks, says what it left, and lists a run once", async () => {
  const home = new TestHome(tempFolder());
  const assay = (...words: string[]) => home.run(words, { env: { ASSAY_URL: url, ASSAY_API_KEY: ours.apiKey } });
  const run = await start(1);
  await play(run, [0, 0]);
  const folders = [folderOf("a", 1), writeTask({ "instruction.md": "Another job." }, "b")];
  expect(await assay("regrade", run.id, ...folders)).toMatchObject({ stderr: expect.stringContaining("--exclude") });
  expect(await assay("regrade", run.id, "--include", "c*")).toMatchObject({ code: 2 });

  const regrading = assay("regrade", run.id, ...folders, "--exclude", "b*");
  const lease = await vi.waitUntil(async () => (await leaseByHand(client.connection, run.pool))[0], {
    timeout: 30_000,
  });
  await report(lease, null);
  const regrade = await client.current(run.id);
  expect(await regrading).toMatchObject({ code: 3, stdout: expect.stringMatching(/Not regraded:\n {2}a: It is gone/) });

  const [list, old, current] = await Promise.all([
    assay("results"),
    assay("results", run.id),
    assay("results", run.id, "--current", "--json"),
  ]);
  expect(list.stdout).toMatch(new RegExp(`^${regrade.id}`, "m"));
  expect(list.stdout).not.toMatch(new RegExp(`^${run.id}`, "m"));
  expect(old.stdout).toContain(`Its current results are in ${regrade.id}.`);
  expect(current.json()).toMatchObject({ evaluation_id: regrade.id, kept_scores: 1 });
});

test("a stored line that forks keeps each trial's first score, and draws none again", async () => {
  const run = await start(2);
  await play(run, [1, null, null, null]);
  const [first, second, regrade] = ["b", "c", "d"].map((letter) => run.id + letter) as [string, string, string];
  /** As release 0.1.0 wrote a child: its own scores, and the rest carried over. */
  const store = (id: string, kind: string, parent: string, own: Record<number, number>) =>
    db.batch([
      db
        .prepare(`insert into evaluations (id, org_id, project_id, kind, parent_id, task_set, status, created_at, finished_at, plan)
          select ?1, org_id, project_id, ?2, id, task_set, 'completed', created_at, finished_at, plan from evaluations where id = ?3`)
        .bind(id, kind, parent),
      db
        .prepare(`insert into trials (org_id, evaluation_id, idx, version, status, reward, detail)
          select org_id, ?1, key, 1, 'scored', value, json_object('duration_ms', iif(kind = 'regrade', 5, 900))
          from evaluations, json_each(?2) where evaluations.id = ?1`)
        .bind(id, JSON.stringify(own)),
      db
        .prepare(`insert or ignore into trials (org_id, evaluation_id, idx, version, status, reward, carried_from, detail)
          select org_id, ?1, idx, 0, status, reward, coalesce(carried_from, ?2), detail from trials
          where evaluation_id = ?2 and status = 'scored'`)
        .bind(id, parent),
      db
        .prepare(`insert into tallies select org_id, ?1, idx / 2, count(*), 0, total(reward) from trials
          where evaluation_id = ?1 group by 3`)
        .bind(id),
    ]);
  await store(first, "resume", run.id, { 1: 0 });
  await store(second, "resume", run.id, { 1: 1, 2: 0.5 });
  await store(regrade, "regrade", first, { 1: 0.25 });
  const [migration] = globSync(join(ROOT, "migrations/*_line_of_descent.sql"));
  const statements = readFileSync(migration!, "utf8").split("--> statement-breakpoint");
  await db.batch(statements.filter((text) => text.includes("UPDATE")).map((text) => db.prepare(text.trim())));

  expect(await client.evaluation(second)).toMatchObject({ line_id: run.id, current_id: regrade });
  expect((await client.trials(regrade))[1]).toMatchObject({ duration_ms: 900, regrade_ms: 5 });
  await tick(Date.now() + 2 * DAY_MS);
  const resumed = await client.resume(second, {});
  expect(await play(resumed, [1])).toEqual(["trial 3"]);
  expect(await rewardsOf(resumed.id)).toEqual([1, 0.25, 0.5, 1]);
});

test("the longest tasks go first, by their past or else their timeouts, and each trial keeps its number", async () => {
  const allowing = (seconds: number) =>
    writeTask({ "task.toml": `[agent]\ntimeout_sec = ${seconds}\n` }, `t${seconds}`);
  const tasks = (await pushTasks(client, await loadTasks([10, 30, 20].map(allowing)))).map(({ id }) => id);
  const pool = "order";
  const start = async (ids: string[]) => {
    const { id } = await client.createEvaluation({ tasks: ids, agent: { name: "oracle" }, repeats: 2, pool });
    return { id, leases: await leaseByHand(client.connection, pool, 6) };
  };
  const orderOf = ({ leases }) => leases.map(({ job, input }) => `${job.index} ${input.task.name} ${input.repeat}`);
  const past = await start(tasks.slice(1));
  const reports = await Promise.all(past.leases.map((lease) => reportOf(lease, 1)));
  const unknown = await start(tasks);
  expect(orderOf(unknown)).toEqual(["2 t30 1", "3 t30 2", "4 t20 1", "5 t20 2", "0 t10 1", "1 t10 2"]);

  await client.connection.json(ReportOutcomes, "/runner/results", { json: { reports }, token: past.leases[0].token });
  await expect.poll(async () => (await client.evaluation(past.id)).status).toBe("completed");
  const lengthen =
    "update trials set detail = json_set(detail, '$.duration_ms', 5000) where evaluation_id = ? and idx > 1";
  await db.prepare(lengthen).bind(past.id).run();
  const byPast = ["0 t10 1", "1 t10 2", "4 t20 1", "5 t20 2", "2 t30 1", "3 t30 2"];
  expect(orderOf(await start(tasks))).toEqual(byPast);
  await tick(Date.now() + 2 * DAY_MS);
  expect(orderOf(await start(tasks))).toEqual(byPast);
});
