import { afterAll, afterEach, expect, test } from "vitest";
import { collect } from "../../../cli/client/pages.ts";
import { Sweeps } from "../../../cli/client/sweeps.ts";
import { Webhooks } from "../../../cli/client/webhooks.ts";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { describeRun, trendOf } from "../../../core/sweeps/describe.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { startReceiver } from "../../../test/receiver.ts";
import { writeTask } from "../../../test/tasks.ts";

const { ours, theirs, db, tick, stop } = await startApi({ WEBHOOK_ALLOW_HOSTS: "127.0.0.1" });
const receiver = await startReceiver();
afterAll(() => stop().finally(receiver.stop));

const { client } = ours;
const [sweeps, webhooks] = [new Sweeps(client.connection), new Webhooks(client.connection)];
const names = Array.from({ length: 8 }, (_, index) => `task-${index}`);
await pushTasks(client, await loadTasks(names.map((name) => writeTask({ "instruction.md": name }, name))));
await client.createSuite({ name: "eight", tasks: names });
const webhook = await webhooks.create({ url: receiver.url, events: ["sweep.*"] });

const REQUEST = { name: "nightly", suite: "eight", cron: "@daily", agent: { name: "nop" } } as const;
const runs = async () => (await collect(sweeps.runs("nightly"))).toReversed();
const nextSlot = async () => Date.parse((await sweeps.get("nightly")).next_run_at!);
const DAY = 86_400_000;

afterEach(async () => {
  for (const { id, last_run } of await collect(sweeps.list())) {
    await sweeps.remove(id);
    if (last_run?.status === "running") await client.cancel(last_run.evaluation_id!);
  }
});

async function typesHeardOf(sweepId: string): Promise<string[]> {
  await expect.poll(() => collect(webhooks.deliveries(webhook.id, { status: "pending" }))).toEqual([]);
  return receiver
    .events()
    .flatMap(({ type, data }): string[] => (data.sweep_id === sweepId ? [type] : []))
    .sort();
}

/** Ends a run in the database alone, as if the server had died before it could judge it. Null is no verdict. */
async function runWith(rewards: (number | null)[], cancelReason: string | null = null) {
  const { evaluation_id: id } = await sweeps.run("nightly");
  const from = "from evaluations, json_each(?2) as each where evaluations.id = ?1";
  await db.batch([
    ...[
      `insert into trials (org_id, evaluation_id, idx, version, status, reward, detail)
        select org_id, ?1, each.key, 1, iif(each.value is null, 'no_verdict', 'scored'), each.value, '{}' ${from}`,
      `insert into tallies select org_id, ?1, each.key, each.value is not null, each.value is null, coalesce(each.value, 0) ${from}`,
    ].map((statement) => db.prepare(statement).bind(id, JSON.stringify(rewards))),
    db
      .prepare(
        "update evaluations set status = iif(?2 is null, 'completed', 'cancelled'), cancel_reason = ?2 where id = ?1",
      )
      .bind(id, cancelReason),
  ]);
  await Promise.all([tick(0), tick(0)]);
  return (await sweeps.get("nightly")).last_run!;
}

const passing = (count: number, otherwise: number | null = 0) =>
  names.map((_, index) => (index < count ? 1 : otherwise));

test("a slot fires once, however often and however late its trigger comes", async () => {
  const { id } = await sweeps.create(REQUEST);
  const [slot, before] = [await nextSlot(), (await collect(client.evaluations())).length];
  await tick(slot - 60_000);
  expect(await runs()).toEqual([]);
  await Promise.all(Array.from({ length: 5 }, () => tick(slot)));
  await client.cancel((await runs())[0]!.evaluation_id!);
  for (const time of [slot, slot + 60_000, slot - DAY]) await tick(time);
  expect(await runs()).toMatchObject([{ status: "cancelled", scheduled_for: new Date(slot).toISOString() }]);
  expect(await collect(client.evaluations())).toHaveLength(before + 1);
  expect(await typesHeardOf(id)).toEqual(["sweep.finished", "sweep.started"]);
});

test.each([
  ["30 2 * * *", "2047-03-10", ["2047-03-10T07:00:00.000Z", "2047-03-11T06:30:00.000Z"]],
  ["30 1 * * *", "2047-11-03", ["2047-11-03T05:30:00.000Z", "2047-11-04T06:30:00.000Z"]],
])("%s in New York fires once on %s, when the clock changes", async (cron, day, expected) => {
  await sweeps.create({ ...REQUEST, cron, time_zone: "America/New_York" });
  await tick(Date.parse(day));
  for (const start of [Date.parse(day), Date.parse(day) + DAY]) {
    for (let hours = 5; hours <= 8; hours += 0.5) await tick(start + hours * 3_600_000);
  }
  expect((await runs()).slice(1).map(({ scheduled_for }) => scheduled_for)).toEqual(expected);
});

test("nothing piles up: downtime gives one run, and a slot is skipped while a run goes on", async () => {
  const { id } = await sweeps.create(REQUEST);
  const slot = await nextSlot();
  for (const days of [5, 5, 6]) await tick(slot + days * DAY);
  expect(await runs()).toMatchObject([
    { status: "running", missed_slots: 5 },
    { status: "skipped", evaluation_id: null },
  ]);
  await expect(sweeps.run("nightly")).rejects.toThrow(/still running ev_/);
  expect(await typesHeardOf(id)).toEqual(["sweep.skipped", "sweep.started"]);
});

test("a run that a crash cut off is finished, with the evaluation that it had made", async () => {
  await sweeps.create(REQUEST);
  const run = await sweeps.run("nightly", "key");
  await db.prepare("update sweep_runs set status = 'starting', evaluation_id = null").run();
  await tick(0);
  expect([await runs(), await sweeps.run("nightly", "key")]).toEqual([[run], run]);
});

test("a run that cannot start says why, and the schedule goes on", async () => {
  await client.createSuite({ name: "doomed", tasks: names });
  const { id } = await sweeps.create({ ...REQUEST, suite: "doomed" });
  await db.prepare("delete from suites where name = 'doomed'").run();
  const slot = await nextSlot();
  await tick(slot);
  expect(await runs()).toMatchObject([{ status: "failed", reason: expect.stringContaining('no suite "doomed"') }]);
  expect([await typesHeardOf(id), await nextSlot()]).toEqual([["sweep.failed"], slot + DAY]);
});

test("a paused sweep does not fire, and does not keep the server up", async () => {
  await sweeps.create(REQUEST);
  const slot = await nextSlot();
  expect((await client.status()).work).toContain("sweeps");
  await sweeps.update("nightly", { paused: true });
  expect(await sweeps.update("nightly", { cron: "0 0 1 1 *" })).toMatchObject({ paused: true, next_run_at: null });
  await tick(slot + 400 * DAY);
  expect(await runs()).toEqual([]);
  expect((await client.status()).work).not.toContain("sweeps");
  expect((await sweeps.update("nightly", { paused: false })).next_run_at).toMatch(/-01-01T00:00/);
});

test("only a fall beyond chance is a regression, and a run with no score is no fall", async () => {
  const { id } = await sweeps.create(REQUEST);
  expect((await runWith(passing(1, null))).comparison).toBeNull();
  const { evaluation_id: baseline_evaluation_id } = await runWith(passing(8));
  const verdicts = [];
  for (const rewards of [passing(7), passing(0, null), passing(0)]) verdicts.push((await runWith(rewards)).comparison);
  expect(verdicts).toMatchObject([
    { baseline_evaluation_id, verdict: "no_detectable_difference", newly_failing: ["task-7"] },
    { baseline_evaluation_id, verdict: "not_comparable" },
    { baseline_evaluation_id, verdict: "worse", difference: { value: -1 } },
  ]);
  await sweeps.update("nightly", { baseline: "previous" });
  expect((await runWith(passing(8))).comparison?.verdict).toBe("better");
  expect((await typesHeardOf(id)).filter((type) => type === "sweep.regressed")).toHaveLength(1);
  expect(await runWith(passing(1, null))).toMatchObject({
    summary: { mean_reward: 1, reward_bounds: { low: 0.125, high: 1 } },
    comparison: { verdict: "worse", is_complete: false },
  });
});

test("three tasks that all fall raise an alert, and runs are compared again when the baseline moves", async () => {
  await client.createSuite({ name: "three", tasks: names.slice(0, 3) });
  const { id } = await sweeps.create({ ...REQUEST, suite: "three" });
  await runWith([1, 1, 1]);
  const { evaluation_id: fallen } = await runWith([0, 0, 0]);
  await runWith([0, 0, 0]);
  const standings = async (baseline: string) => {
    await sweeps.update("nightly", { baseline });
    return (await runs()).slice(1).map((run) => describeRun(run, baseline));
  };
  const [fell, same] = ["REGRESSED: -1.00 on these tasks", expect.stringMatching(/^no detectable difference/)];
  expect(await standings("first")).toEqual([fell, fell]);
  expect(await standings(fallen!)).toEqual(["the baseline", same]);
  expect(await standings("previous")).toEqual([fell, same]);
  expect((await typesHeardOf(id)).filter((type) => type === "sweep.regressed")).toHaveLength(2);
});

test("a run that somebody cuts short is partial and no regression, unlike one that spends its budget", async () => {
  const { id } = await sweeps.create(REQUEST);
  await runWith(passing(8));
  const stopped = await runWith([1], "requested");
  expect(stopped.comparison).toMatchObject({ verdict: "not_comparable", newly_failing: [] });
  expect([describeRun(stopped, "first"), trendOf(await runs())]).toEqual(["partial: 1 of 8 scored", "1.00 █ 1.00"]);
  expect(await typesHeardOf(id)).not.toContain("sweep.regressed");
  expect((await runWith([1], "budget_spent")).comparison?.verdict).toBe("worse");
});

test("a name is made once, and belongs to its org", async () => {
  const [first, again] = await Promise.all([sweeps.create(REQUEST), sweeps.create({ ...REQUEST, cron: " @daily " })]);
  expect(again).toEqual(first);
  await expect(sweeps.create({ ...REQUEST, repeats: 2 })).rejects.toMatchObject({
    code: "conflict",
    fields: ["repeats"],
  });
  for (const path of [first.id, "nightly/runs"]) expect((await theirs.request(`/sweeps/${path}`)).status).toBe(404);
});

test.each([
  [{ suite: "none" }, /no suite "none"/],
  [{ time_zone: "Europe/Berln" }, /Europe\/Berlin/],
  [{ timezone: "UTC" }, /Did you mean "time_zone"/],
  [{ baseline: "last" }, /^baseline:/],
  [{ baseline: "ev_none" }, /no evaluation/],
  [{ pool: "private-1" }, /^pool:/],
])("%j is refused", async (change, reason) => {
  await expect(sweeps.create({ ...REQUEST, ...change })).rejects.toThrow(reason);
  expect(await collect(sweeps.list())).toEqual([]);
});
