import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { Client } from "../cli/sdk/index.ts";
import { HeartbeatReply, type Lease } from "../core/jobs/protocol.ts";
import { LIMITS } from "../core/limits.ts";
import { RUNNER_LIMITS } from "../core/runners/pool.ts";
import { Connection } from "../sandbox-runner/engine/client/connection.ts";
import { Runner } from "../sandbox-runner/engine/leases/runner.ts";
import { startApi } from "./api.ts";
import { leaseByHand } from "./by-hand.ts";
import { TestHome } from "./cli.ts";
import { writePack } from "./packs.ts";
import { startRelay } from "./relay.ts";
import { openSession, writeRepository } from "./sessions.ts";
import { writeTask } from "./tasks.ts";
import { startHosted } from "./vercel.ts";

const [LEASE, HEARTBEAT] = ['"input_digest"', '"lost"'];

// In `patient` no lease runs out, so only asking again can bring one back. In `hasty` every lease soon does.
const relay = await startRelay(() => patient.url);
const [patient, hasty] = await Promise.all([
  startHosted({ LEASE_TTL_MS: "600000" }),
  startApi({ LEASE_TTL_MS: "100" }),
]);
patient.vercel.internet.serve("assay.example", relay.url);
afterAll(() => Promise.all([patient.stop(), hasty.stop()]).finally(relay.close));

async function evaluate({ url, ours }: { url: string; ours: { apiKey: string } }, settings: object) {
  const client = new Client({ url, apiKey: ours.apiKey });
  const tasks = [(await client.uploadTask(writeTask())).id];
  const { id } = await client.createEvaluation({ tasks, agent: { name: "oracle" }, ...settings });
  const result = async () => {
    await client.wait(id);
    const { trial, result } = (await client.trial(id, `${id}.0`)) as any;
    return { ...trial, attempt: result && JSON.parse(atob(result.payload)).predicate.attempt.number };
  };
  return { client, result };
}

test("a trial, a turn and a live environment each run at their first attempt, though the replies to their leases are lost", async () => {
  const home = new TestHome();
  const source = writeRepository({ "a.txt": "a" });
  const runner = home.start(["runner", "--pool", "own", "--allow-repository", source], {
    env: { ASSAY_URL: relay.url, ASSAY_API_KEY: patient.ours.apiKey },
  });
  onTestFinished(async () => {
    runner.child.kill("SIGTERM");
    await runner.done;
    await home.remove();
  });
  relay.lostReplies.push(LEASE, LEASE, HEARTBEAT);
  const { client, result } = await evaluate(patient, { pool: "own" });
  expect([await result(), relay.lostReplies]).toMatchObject([{ status: "scored", reward: 1, attempt: 1 }, []]);

  relay.lostReplies.push(LEASE);
  const session = await openSession(client.connection, source, { repository: { pool: "own" } });
  expect([await session.play({ say: "Done." }), relay.lostReplies]).toMatchObject([{ status: "completed" }, []]);

  relay.lostReplies.push(LEASE);
  const { name: task } = await client.uploadTask(writePack());
  const started = await patient.ours.request("/environments/start", { json: { task, pool: "own" } });
  expect([await started.json(), relay.lostReplies]).toMatchObject([{ status: "ready" }, []]);
});

test("a microVM whose claim gets no reply runs its trial, and no second one is started", async () => {
  relay.lostReplies.push(LEASE, HEARTBEAT);
  const { result } = await evaluate(patient, {});
  expect([await result(), relay.lostReplies]).toMatchObject([{ status: "scored", reward: 1, attempt: 1 }, []]);
  expect(patient.vercel.vms).toHaveLength(1);
});

test("an attempt that never reached the Fleet is given to it again", async () => {
  const pool = randomUUID();
  await evaluate(patient, { pool });
  const { id } = (await (await patient.ours.request("/org")).json()) as any;
  const queues: any = await patient.miniflare.getDurableObjectNamespace("QUEUES");
  const lease = async (known: string[]) => {
    const reply = await queues.get(queues.idFromName(`${id}/${pool}`)).leaseForBoot(["job:*"], 2, 600_000, known);
    return JSON.parse(JSON.stringify(reply)).grants;
  };
  const lost = await lease([]);
  expect([lost.length, await lease([]), await lease([lost[0].attempt.id])]).toEqual([1, lost, []]);
});

test("a runner starts no job before the server knows that it has it", async () => {
  const [pool, stop] = [randomUUID(), new AbortController()];
  await evaluate(patient, { pool });
  relay.lostReplies.push(HEARTBEAT);
  const { promise, resolve } = Promise.withResolvers<string[]>();
  const connection = new Connection({ url: relay.url, apiKey: patient.ours.apiKey });
  const sandboxes: any = { scratch: { path: tmpdir() }, provider: { capabilities: [] } };
  const handlers = { trial: async () => resolve([...relay.lostReplies]) };
  const running = new Runner({ connection, sandboxes, handlers, pool, slots: 1, log() {} }, stop.signal).run();
  expect(await promise).toEqual([]);
  stop.abort();
  await running;
});

const confirming = (pool: string) =>
  vi.waitUntil(async () => (await leaseByHand(hasty.ours.client.connection, pool, 1, { confirms: true }))[0], 60_000);

test("a lease that runs out unheard is free, but not for ever", async () => {
  const pool = randomUUID();
  const { result } = await evaluate(hasty, { pool });
  const leases: Lease[] = [];
  while (!leases.at(-1)?.is_last_attempt) leases.push(await confirming(pool));
  expect(leases.map(({ attempt }) => attempt.number)).toEqual([
    ...Array(RUNNER_LIMITS.freeLostLeases).fill(1),
    ...Array.from({ length: LIMITS.attempts }, (_, index) => index + 1),
  ]);
  expect(await result()).toMatchObject({
    failure_category: "runner_lost",
    cause: expect.stringContaining("never reached"),
  });
});

test("once its heartbeat is answered, a lease that runs out uses an attempt", async () => {
  const pool = randomUUID();
  await evaluate(hasty, { pool });
  const { number } = await vi.waitUntil(async () => {
    const { token, attempt } = await confirming(pool);
    const call = { json: { tokens: [token] }, token };
    const { lost } = await hasty.ours.client.connection.json(HeartbeatReply, "/runner/heartbeats", call);
    return lost.length === 0 && attempt;
  }, 60_000);
  expect((await confirming(pool)).attempt.number).toBe(number + 1);
});
