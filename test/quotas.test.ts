import { randomUUID } from "node:crypto";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { Client } from "../cli/sdk/index.ts";
import type { Quotas } from "../core/accounts/quotas.ts";
import { digestOf } from "../core/encoding/digest.ts";
import { startApi } from "./api.ts";
import { leaseByHand } from "./by-hand.ts";
import { TestHome } from "./cli.ts";
import { smallLoop } from "./loops.ts";
import { writePack } from "./packs.ts";
import { Person, type Reply, withKey } from "./people.ts";
import { recipeWith } from "./recipes.ts";
import { openSession, writeRepository } from "./sessions.ts";
import { graderThatChecks, writeTask } from "./tasks.ts";

const { url, db, stop } = await startApi({ SIGN_UP: "open", ORG_ACTIVE_SESSIONS: "3", LEASE_TTL_MS: "600000" });
afterAll(stop);

async function newOrg(quotas: Partial<Quotas> = {}) {
  const owner = await new Person(url).signUp();
  const { key: apiKey } = await owner.makeKey("owner");
  await db.prepare("update orgs set quotas = ? where slug = ?").bind(JSON.stringify(quotas), owner.org).run();
  const as = withKey(url, apiKey);
  const usage = async () => (await as("/org")).body.usage;
  return { owner, apiKey, as, usage, client: new Client({ url, apiKey }) };
}

const atOnce = (count: number, send: (index: number) => Promise<Reply>) =>
  Promise.all(Array.from({ length: count }, (_, index) => send(index)));
const statusesOf = (replies: Reply[]) => replies.map(({ status }) => status).sort((a, b) => a - b);

test("sessions that open at once fill the quota exactly, by every way in, and a closed one makes room", async () => {
  const [{ owner, apiKey, as, usage }, other] = await Promise.all([newOrg(), newOrg()]);
  const { model, repository_id } = recipeWith();
  const json = { model, repository_id };
  const open = (key: unknown) => as("/sessions", { json, headers: { "idempotency-key": `k${String(key)}` } });
  const replies = await atOnce(8, open);
  expect(statusesOf(replies)).toEqual([201, 201, 201, 429, 429, 429, 429, 429]);
  const [admitted, refused] = [201, 429].map((wanted) => replies.findIndex(({ status }) => status === wanted));
  expect(replies[refused!]!.body).toMatchObject({
    code: "quota_exceeded",
    detail: expect.stringMatching(/3 active sessions.*assay session close.*active_sessions/),
    retry_after_sec: 60,
  });
  expect((await open(admitted)).body.id).toBe(replies[admitted!]!.body.id);
  expect((await other.as("/sessions", { json })).status).toBe(201);

  const recipe = recipeWith();
  const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "create_session", arguments: json } };
  const headers = {
    authorization: `Bearer ${apiKey}`,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  const others = [
    await as("/assignments", { json: recipe }),
    { body: await (await fetch(`${url}/api/v1/mcp`, { method: "POST", body: JSON.stringify(call), headers })).text() },
    await owner.call(`${url}/app/${owner.org}/sessions`, {
      method: "POST",
      body: new URLSearchParams({ ...json, text: "Hello." }),
      headers: { "content-type": "application/x-www-form-urlencoded", origin: url },
    }),
  ];
  for (const { body } of others) expect(JSON.stringify(body)).toContain("3 active sessions");
  expect([(await usage()).active_sessions, (await as("/sessions")).body.items.length]).toEqual([3, 3]);

  await as(`/sessions/${replies[admitted!]!.body.id}/close`, { json: {} });
  const retried = await as("/assignments", { json: recipe });
  expect([retried.body.turn_id, retried.headers.get("idempotent-replayed")]).toEqual([expect.any(String), "false"]);
  expect((await open(refused)).status).toBe(429);

  // Past their first hour, only the one with a turn counts.
  await db.prepare("update agent_sessions set position = '2020' || id").run();
  expect((await usage()).active_sessions).toBe(1);
});

test("loops count while they run, and resuming one needs room too", async () => {
  const { as, usage } = await newOrg({ active_loops: 2 });
  const specs = Array.from({ length: 5 }, (_, index) =>
    smallLoop({ repository: { source: "/nowhere", branch: `b${index}` } }),
  );
  const up = (index: number) => as("/loops", { json: specs[index] });
  const replies = await atOnce(5, up);
  expect(statusesOf(replies)).toEqual([200, 200, 429, 429, 429]);
  const [admitted, refused] = [200, 429].map((wanted) => replies.findIndex(({ status }) => status === wanted));
  const { id } = replies[admitted!]!.body;
  expect([(await up(admitted!)).status, (await usage()).active_loops]).toEqual([200, 2]);
  await as(`/loops/${id}/down`, { json: {} });
  expect([(await up(refused!)).status, (await as(`/loops/${id}/up`, { json: {} })).status]).toEqual([200, 429]);
});

test("a live environment that no runner starts gives its room back", async () => {
  const { as, usage, client } = await newOrg({ active_environments: 1 });
  const { name: task } = await client.uploadTask(writePack());
  const { status } = await as("/environments/start", { json: { task, start_timeout_sec: 1 } });
  expect([status, (await usage()).active_environments]).toEqual([503, 0]);
});

test("a runner's bytes count once, apart from people's, and only if they are stored", async () => {
  const { as, client } = await newOrg({ runner_upload_mib_per_day: 1, upload_mib_per_day: 1 });
  await client.createEvaluation({ tasks: [(await client.uploadTask(writeTask())).id], agent: { name: "nop" } });
  const runner = withKey(url, (await leaseByHand(client.connection, "default"))[0]!.token);
  const put = async (letter: string, { by = runner, rest = "", sent = letter } = {}) =>
    by(`/blobs/${await digestOf(letter.repeat(300_000))}${rest}`, { method: "PUT", body: sent.repeat(300_000) });
  const part = { rest: `/uploads/${randomUUID()}/1` };
  const first = [await put("a"), await put("a"), await put("b", part), await put("b", part)];
  expect([...statusesOf(first), (await put("c", { sent: "x" })).status]).toEqual([200, 200, 200, 200, 422]);
  expect(statusesOf(await atOnce(4, (index) => put(String(index))))).toEqual([200, 429, 429, 429]);
  expect([(await put("a")).status, (await put("d", { by: as })).status]).toEqual([200, 200]);
});

test("with a runner: live environments fill their quota exactly, and refused uploads end a trial and a turn once", async () => {
  const { as, apiKey, client } = await newOrg({ active_environments: 2, runner_upload_mib_per_day: 1 });
  const [home, source] = [new TestHome(), writeRepository({ "a.txt": "a" })];
  const env = { ASSAY_URL: url, ASSAY_API_KEY: apiKey };
  const runner = home.start(["runner", "--allow-repository", source], { env });
  onTestFinished(async () => {
    runner.child.kill("SIGTERM");
    await runner.done;
    await home.remove();
  });
  const json = { task: (await client.uploadTask(writePack())).name, start_timeout_sec: 170 };
  const start = (key: number) => as("/environments/start", { json, headers: { "idempotency-key": `k${key}` } });
  const replies = await atOnce(4, start);
  expect(statusesOf(replies)).toEqual([201, 201, 429, 429]);
  const [admitted, refused] = [201, 429].map((wanted) => replies.findIndex(({ status }) => status === wanted));
  const { id } = (await start(admitted!)).body;
  await as(`/environments/${id}/finish`, { json: {} });
  expect([id, (await start(refused!)).status]).toEqual([replies[admitted!]!.body.id, 201]);

  const fill = "head -c 2000000 /dev/urandom > large.bin";
  const task = writeTask({ "solution/solve.sh": fill, "tests/test.sh": graderThatChecks("test -s large.bin") });
  const tasks = [(await client.uploadTask(task)).id];
  const run = await client.wait((await client.createEvaluation({ tasks, agent: { name: "oracle" } })).id);
  const { trial, result } = await client.trial(run.id, `${run.id}.0`);
  expect(trial).toMatchObject({
    reward: 1,
    cause: expect.stringMatching(/not kept: workspace\.bin\. .*1 MiB a day.*runner_upload_mib_per_day/),
  });
  expect(JSON.parse(atob(result!.payload)).predicate.attempt.number).toBe(1);

  const turn = await (await openSession(client.connection, source)).play({ run: fill });
  expect(turn).toMatchObject({ status: "failed", failure: { category: "upload_refused" } });
});
