import { randomUUID } from "node:crypto";
import { afterAll, expect, test, vi } from "vitest";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { digestOf } from "../../../core/encoding/digest.ts";
import { TrialInput } from "../../../core/evaluations/job.ts";
import type { Report } from "../../../core/jobs/protocol.ts";
import { LIMITS } from "../../../core/limits.ts";
import { generateSigner } from "../../../core/signing/keys.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { LOG, leaseByHand, reportOf } from "../../../test/by-hand.ts";
import { writeTask } from "../../../test/tasks.ts";

// In `patient` no lease expires, however slow the machine. In `hasty` every lease soon does.
const patient = await startApi({ LEASE_TTL_MS: "600000" });
const hasty = await startApi({ LEASE_TTL_MS: "100" });
afterAll(() => Promise.all([patient.stop(), hasty.stop()]));

/** An evaluation in a pool of its own, and a runner played by hand. */
async function start(repeats = 1, { request, client } = patient.ours) {
  const pool = randomUUID();
  const [version] = await pushTasks(client, await loadTasks([writeTask()]));
  const { id } = await client.createEvaluation({ tasks: [version!.id], agent: { name: "nop" }, repeats, pool });
  const as = (token: string, path: string, init: Parameters<typeof request>[1] = {}) =>
    request(path, { ...init, headers: { authorization: `Bearer ${token}` } });
  const tryLease = async () => (await leaseByHand(client.connection, pool))[0];
  const lease = () => vi.waitUntil(tryLease, { timeout: 60_000 });
  const send = async (report: Report, token = report.token) =>
    ((await (await as(token, "/runner/results", { json: { reports: [report] } })).json()) as any).outcomes[0];
  const finished = async () => {
    await expect.poll(async () => (await client.evaluation(id)).status).toBe("completed");
    return client.trials(id);
  };
  return { id, pool, client, request, as, tryLease, lease, send, finished };
}

test("forged and altered results are refused, and the honest one still counts", async () => {
  const run = await start(2);
  const [lease, other] = [await run.lease(), await run.lease()];
  const [honest, better] = [await reportOf(lease, 0), await reportOf(lease, 1)];
  const unsent = { name: "more", digest: await digestOf("never sent"), size: 10 };
  const theirs = await (await start(1, patient.theirs)).lease();
  const refusals: [Report, RegExp][] = [
    [await reportOf({ ...lease, signer: await generateSigner() }, 1), /not signed by the key/],
    [{ ...honest, envelope: { ...honest.envelope, payload: better.envelope.payload } }, /not signed by the key/],
    [{ ...(await reportOf(other, 1)), token: lease.token }, /not signed by the key/],
    [await reportOf({ ...lease, job: other.job, attempt: other.attempt }, 1), /another attempt\.id, job\.index/],
    [await reportOf({ ...lease, input_digest: LOG.digest }, 1), /another input/],
    [await reportOf(lease, 1, { agent: { name: "oracle" } }), /another agent\.name/],
    [await reportOf(lease, 1.5), /does not hold a trial's record/],
    [{ ...better, inline: { [LOG.digest]: btoa("LOG") } }, /not a signed artifact/],
    [await reportOf(lease, 1, {}, [LOG, unsent]), /more was not uploaded as signed/],
    [await reportOf(lease, 1, {}, [{ ...LOG, name: "../log" }]), /not plain and unique/],
    [{ ...better, token: lease.token.replace(".e", ".f") }, /not an attempt's token/],
    [await reportOf(theirs, 1), /not an attempt's token/],
  ];
  for (const [report, why] of refusals) {
    expect(await run.send(report, lease.token)).toEqual({ outcome: "refused", detail: expect.stringMatching(why) });
  }
  expect((await run.request("/runner/results", { json: { reports: [better] } })).status).toBe(403);

  expect(await run.send(honest)).toEqual({ outcome: "accepted" });
  expect(await run.send(await reportOf(other, 0.5))).toEqual({ outcome: "accepted" });
  expect(await run.finished()).toMatchObject([{ reward: 0, artifacts: [LOG] }, { reward: 0.5 }]);
});

test("of results sent at once, and sent again later, exactly one counts", async () => {
  const run = await start(2);
  const lease = await run.lease();
  const reports = await Promise.all([0, 0.25, 0.5, 0.75].map((reward) => reportOf(lease, reward)));
  const outcomes = (await Promise.all(reports.map((report) => run.send(report)))).map(({ outcome }) => String(outcome));
  expect(outcomes.toSorted()).toEqual(["accepted", "duplicate", "duplicate", "duplicate"]);
  await run.send(await reportOf(await run.lease(), 1));
  const trials = await run.finished();
  expect(trials[0]!.reward).toBe(outcomes.indexOf("accepted") / 4);

  expect(await run.send(await reportOf(lease, 1))).toEqual({ outcome: "stale" });
  expect(await run.client.trials(run.id)).toEqual(trials);
  expect((await run.client.evaluation(run.id)).summary).toMatchObject({ planned: 2, scored: 2 });
});

test("an attempt's token reaches its own blobs and nothing else, until it has reported", async () => {
  const run = await start();
  const lease = await run.lease();
  const [own, other, made] = [
    TrialInput.parse(lease.input).task.archive,
    await digestOf("other"),
    await digestOf("made"),
  ];
  await run.request(`/blobs/${other}`, { method: "PUT", body: "other" });
  const statuses = async () => [
    (await run.as(lease.token, `/blobs/${own}`)).status,
    (await run.as(lease.token, `/blobs/${other}`)).status,
    (await run.as(lease.token, `/blobs/${made}`, { method: "PUT", body: "made" })).status,
    (await run.as(lease.token, `/evaluations/${run.id}`)).status,
    (await run.as(lease.token, "/runner/leases", { json: {} })).status,
  ];
  expect(await statuses()).toEqual([200, 404, 200, 403, 403]);
  await run.send(await reportOf(lease, 1, {}, [LOG, { name: "made", digest: made, size: 4 }]));
  expect(await statuses()).toEqual([409, 404, 409, 403, 403]);

  const [trial] = await run.finished();
  expect((await run.request(`/blobs/${made}`, { method: "PUT", body: "MADE" })).status).toBe(422);
  expect(Buffer.from(await run.client.artifact(run.id, trial!.id, "made")).toString()).toBe("made");
});

test("a late result is refused, and with no attempt left the trial has no verdict", async () => {
  const run = await start(1, hasty.ours);
  const leases = [await run.lease()];
  while (!leases.at(-1)!.is_last_attempt) {
    const late = leases.at(-1)!;
    leases.push(await run.lease());
    expect(await run.send(await reportOf(late, 1))).toEqual({ outcome: "stale" });
    expect((await run.as(late.token, `/blobs/${TrialInput.parse(late.input).task.archive}`)).status).toBe(409);
  }
  expect(leases.at(-1)!.attempt.number).toBe(LIMITS.attempts);
  const trials = await run.finished();
  expect(trials).toMatchObject([{ status: "no_verdict", reward: null, failure_category: "runner_lost" }]);
  expect(await run.send(await reportOf(leases.at(-1)!, 1))).toEqual({ outcome: "stale" });
  expect(await run.client.trials(run.id)).toEqual(trials);
});

test("cancelling keeps finished trials, stops running ones and starts no more", async () => {
  const run = await start(3);
  await run.send(await reportOf(await run.lease(), 1));
  const running = await run.lease();
  const cancelled = await run.client.cancel(run.id);
  expect(cancelled).toMatchObject({
    status: "cancelled",
    summary: { planned: 3, scored: 1, cancelled: 2, mean_reward: 1 },
  });
  const heartbeat = await run.as(running.token, "/runner/heartbeats", { json: { tokens: [running.token] } });
  expect(await heartbeat.json()).toEqual({ lost: [running.attempt.id] });
  expect(await run.send(await reportOf(running, 1))).toEqual({ outcome: "stale" });
  expect(await run.tryLease()).toBeUndefined();
  expect(await run.client.cancel(run.id)).toEqual(cancelled);
  expect((await run.client.trials(run.id)).map(({ status }) => status)).toEqual(["scored", "cancelled", "cancelled"]);
});

test("a heartbeat's line is the trial's activity until the trial ends, and speaks for no other attempt", async () => {
  const run = await start(2);
  const [lease, other] = [await run.lease(), await run.lease()];
  for (const line of ["pulling debian:12", "agent"]) {
    const activity = { [lease.attempt.id]: line, [other.attempt.id]: "not its own" };
    await run.as(lease.token, "/runner/heartbeats", { json: { tokens: [lease.token], activity } });
    expect(await run.client.activity(run.id)).toEqual([{ trial_id: `${run.id}.0`, task: "greeting", line }]);
  }
  await run.send(await reportOf(lease, 1));
  expect(await run.client.activity(run.id)).toEqual([]);
});

test("a run's network reaches its trials, and those of its resume", async () => {
  const { client } = patient.ours;
  const pool = randomUUID();
  const [version] = await pushTasks(client, await loadTasks([writeTask()]));
  const first = await client.createEvaluation({ tasks: [version!.id], agent: { name: "nop" }, network: "none", pool });
  await client.cancel(first.id);
  expect(await client.resume(first.id, {})).toMatchObject({ network: "none" });
  expect(await leaseByHand(client.connection, pool)).toMatchObject([{ input: { network: "none" } }]);
  expect((await (await start()).lease()).input).toMatchObject({ network: "task" });
});

test("a runner that waits is woken by a job that it can do, and not by the results of others", async () => {
  const { pool, client, request, lease, send, finished } = await start(2);
  const public_keys = [(await generateSigner()).publicKey];
  const json = { runner: "idle", pool, capabilities: ["job:trial"], public_keys, wait_ms: 20_000 };
  const [first, second] = [await lease(), await lease()];
  const ask = vi.fn(() => request("/runner/leases", { json }));
  const asked = ask();
  await expect.poll(async () => (await request("/pools")).text()).toContain("idle");
  for (const held of [first, second]) await send(await reportOf(held, 1));
  await finished();
  expect(ask).not.toHaveResolved();

  const [task] = await pushTasks(client, await loadTasks([writeTask()]));
  await client.createEvaluation({ tasks: [task!.id], agent: { name: "nop" }, pool });
  expect((await asked).status).toBe(200);
  expect(await lease()).toBeDefined();
});
