// The real server and Queue, with the test as their runner.
import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { Experiments } from "../../../cli/client/experiments.ts";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { TrialInput } from "../../../core/evaluations/job.ts";
import { ReportOutcomes } from "../../../core/jobs/protocol.ts";
import { NO_USAGE } from "../../../core/trials/record.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { leaseByHand, reportOf } from "../../../test/by-hand.ts";
import { writeTask } from "../../../test/tasks.ts";
import { sharedClient } from "../../../test/trials.ts";

const client = await sharedClient();
const api = new Experiments(client.connection);
const folders = Array.from({ length: 16 }, (_, n) => writeTask({ "instruction.md": `Task ${n}.` }, `experiment-${n}`));
const tasks = (await pushTasks(client, await loadTasks(folders))).map(({ id }) => id);
const arms = ["good", "<b>bad</b>"].map((label) => ({ agent: { name: "byo", command: "true", label } as const }));

type Held = Awaited<ReturnType<typeof leaseByHand>>;
const isGood = (lease: Held[number]) => JSON.stringify(lease.input).includes('"good"');

async function start(changes: Partial<Parameters<Experiments["create"]>[0]> = {}) {
  const pool = randomUUID();
  const { id } = await api.create({ tasks, arms, pool, ...changes });
  const lease = (count: number) => leaseByHand(client.connection, pool, count);
  const reaches = (status: string) =>
    expect.poll(async () => (await api.get(id)).status, { timeout: 30_000 }).toBe(status);
  return { id, pool, lease, reaches };
}

async function answer(leases: Held, cost_usd = 0.5) {
  const usage = { ...NO_USAGE, cost_usd, model_calls: 1 };
  const reports = await Promise.all(leases.map((lease) => reportOf(lease, Number(isGood(lease)), { usage })));
  const sent = { json: { reports }, token: leases[0]!.token };
  return (await client.connection.json(ReportOutcomes, "/runner/results", sent)).outcomes.map(({ outcome }) => outcome);
}

test("arms run in step under one concurrency, and a resume draws no score again", async () => {
  const { id, lease, reaches } = await start({ concurrency: 4, seed: 7 });
  const first = await lease(8);
  const cells = first.map(({ job, input }) => `${job.index} ${TrialInput.parse(input).seed}`);
  expect(cells).toEqual([cells[0], cells[0], cells[2], cells[2]]);
  expect(new Set(first.map(({ job }) => job.owner)).size).toBe(2);
  await answer(first.slice(0, 3));
  await expect(api.resume(id)).rejects.toThrow(/still running/);

  expect((await api.cancel(id)).arms.map(({ status }) => status)).toEqual(["cancelled", "cancelled"]);
  expect(await api.report(id)).toMatchObject({ method: "sequential", compared_tasks: 1, winner: null });
  const key = randomUUID();
  const resumed = await api.resume(id, { concurrency: 32 }, key);
  expect((await api.resume(id, { concurrency: 32 }, key)).arms.map((arm) => arm.evaluation_id)).toEqual(
    resumed.arms.map((arm) => arm.evaluation_id),
  );
  const rest = await lease(32);
  const cellOf = (held: Held[number]) => `${isGood(held)} ${held.job.index}`;
  expect(cellOf(rest[0]!)).toBe(cellOf(first[3]!));
  expect([rest.length, new Set([...first, ...rest].map(cellOf)).size]).toEqual([29, 32]);
  const order = rest.filter(isGood).map(({ job }) => job.index);
  expect(order).not.toEqual(order.toSorted((a, b) => a - b));
  await answer(rest);
  await reaches("completed");

  expect(await api.report(id)).toMatchObject({ method: "fixed", compared_tasks: 16, winner: "A", saved: null });
  const done = await api.get(id);
  expect(await api.resume(id)).toEqual(done);
  const html = Buffer.from(await api.reportAs(id, "html")).toString();
  expect(html).toContain("&lt;b&gt;bad&lt;/b&gt;");
  expect(html).not.toMatch(/<b>|<script|(src|href)=/);
});

test("it stops itself once there is a winner, lets running trials end, and says what it saved", async () => {
  const { id, lease, reaches } = await start({ stop_early: true });
  await answer(await lease(14));
  const [last, running] = [await lease(2), await lease(2)];
  await answer(last);
  // The other arm has no trial under way, so it closes as soon as the experiment has settled.
  await answer(running.slice(0, 1));
  await expect
    .poll(async () => (await api.get(id)).arms.map((arm) => arm.cancel_reason), { timeout: 30_000 })
    .toContain("settled");
  expect(await lease(2)).toEqual([]);
  expect(await answer(running.slice(1))).toEqual(["accepted"]);
  await reaches("settled");
  expect(await api.report(id)).toMatchObject({ winner: "A", compared_tasks: 9, saved: { trials: 14, cost_usd: 7 } });

  await api.resume(id);
  await answer(await lease(2));
  await answer(await lease(12));
  await reaches("completed");
  expect(await api.report(id)).toMatchObject({ method: "sequential", winner: "A", saved: null });
});

test("the arms spend one budget, and end together when it is gone", async () => {
  const { id, lease, reaches } = await start({ max_cost_usd: 4, max_trial_cost_usd: 1 });
  const first = await lease(32);
  expect([first.length, first.filter(isGood).length]).toEqual([4, 2]);
  await answer(first.filter(isGood), 0);
  await answer(
    first.filter((each) => !isGood(each)),
    1,
  );
  const second = await lease(32);
  expect(second).toHaveLength(2);
  await answer(second, 1);
  await reaches("cancelled");
  const ended = (await api.get(id)).arms.map(({ cancel_reason, summary }) => [cancel_reason, summary.scored]);
  expect(ended).toEqual(Array(2).fill(["budget_spent", 3]));
});

test("cancelling one arm does not leave the other waiting for money that never returns", async () => {
  const { lease, reaches } = await start({ max_cost_usd: 2, max_trial_cost_usd: 1 });
  const [kept, dropped] = await lease(32);
  await answer([kept!], 1);
  await client.cancel(dropped!.job.owner);
  await reaches("cancelled");
  expect((await client.evaluation(kept!.job.owner)).cancel_reason).toBe("budget_spent");
});

test("a result must repeat its run's name, and an arm that cannot work is refused before any starts", async () => {
  const tag = randomUUID();
  const { id, lease } = await start({ name: "named", tags: [tag] });
  expect(await answer(await lease(1))).toEqual(["refused"]);
  await api.cancel(id);
  const unfit = { agent: { name: "codex", model: "m", parameters: { seed: 1 } } } as const;
  await expect(api.create({ tasks, tags: [tag], arms: [arms[0]!, unfit] })).rejects.toThrow(/arms\[1\].*takes no seed/);
  expect(await Array.fromAsync(api.list({ tag }))).toMatchObject([{ id, name: "named", status: "cancelled" }]);
  expect(await Array.fromAsync(client.evaluations({ tag }))).toHaveLength(2);
});
