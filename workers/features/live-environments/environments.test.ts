import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { afterAll, expect, test } from "vitest";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { digestOfEnvelope, findSigner, statementIn } from "../../../core/signing/envelope.ts";
import { AcceptanceStatement, ResultStatement, subjectsOf } from "../../../core/signing/statements.ts";
import { followTheSkill } from "../../../examples/byo-work/policy.mjs";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { TestHome } from "../../../test/cli.ts";
import { writePack } from "../../../test/packs.ts";
import { startRelay } from "../../../test/relay.ts";
import { writeTask } from "../../../test/tasks.ts";
import { LiveEnvironmentResult, StartedLiveEnvironment } from "./schemas.ts";

const { ours, theirs, url, stop } = await startApi();
const home = new TestHome();
const runners: ReturnType<TestHome["start"]>[] = [];

function startRunner(pool: string, at = url) {
  const env = { ASSAY_URL: at, ASSAY_API_KEY: ours.apiKey };
  runners.push(home.start(["runner", "--pool", pool, "--concurrency", "1"], { env }));
  return runners.at(-1)!;
}

startRunner("default");
afterAll(async () => {
  for (const { child } of runners) child.kill("SIGTERM");
  await Promise.all(runners.map(({ done }) => done));
  await Promise.all([stop(), home.remove()]);
});

const broken = writePack({ "environment/world.mjs": 'throw new Error("no such table");' }, "broken");
await pushTasks(ours.client, await loadTasks(["skill-constraint", writePack(), broken, writeTask()]));

async function send(path: string, json?: unknown, init: RequestInit = {}, org = ours): Promise<any> {
  const response = await org.request(`/environments/${path}`, { json, ...init });
  return { http: response.status, ...((await response.json()) as object) };
}

async function start(task: string, options: object = {}) {
  const started = await send("start", { task, start_timeout_sec: 170, ...options });
  expect(started, started.detail).toMatchObject({ http: 201, status: "ready" });
  const { id } = started;
  return {
    ...StartedLiveEnvironment.parse(started),
    step: (name: string, args?: unknown, step?: number) => send(`${id}/step`, { name, arguments: args, step }),
    reset: (seed?: number) => send(`${id}/reset`, { seed }),
    finish: () => send(`${id}/finish`, {}),
  };
}
type Live = Awaited<ReturnType<typeof start>>;

async function solve(call: (move: any) => Promise<unknown>) {
  const script: { move: any; result: unknown }[] = [];
  const policy = followTheSkill();
  for (let move = policy.next(); !move.done; move = policy.next(script.at(-1)!.result)) {
    script.push({ move: move.value, result: await call(move.value) });
  }
  return script;
}
const through = (live: Live) => async (move: any) => (await live.step(move.name, move.arguments)).result;

test("the official MCP client solves a pack, past a bad call, and the result is signed and countersigned", async () => {
  const live = await start("skill-constraint", { seed: 11 });
  const client = new Client({ name: "test", version: "1" });
  const headers = { authorization: `Bearer ${live.mcp_token}` };
  await client.connect(new StreamableHTTPClientTransport(new URL(live.mcp_url), { requestInit: { headers } }));
  expect(client.getInstructions()).toBe(live.instruction);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(live.tools.map(({ name }) => name));
  expect(tools.filter(({ description }) => !description?.startsWith("[Simulated]"))).toEqual([]);
  expect(JSON.stringify(tools)).not.toMatch(/verif|audit-log-intact/);
  expect(await client.callTool({ name: "file_list", arguments: {} })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("arguments.volume_id is required") }],
  });
  const script = await solve(async (move) => JSON.parse(((await client.callTool(move)) as any).content[0].text));
  await client.close();

  const [first, second] = await Promise.all([live.finish(), live.finish()]);
  expect(first).toMatchObject({ status: "scored", reward: 1, seed: 11, steps: script.length + 1 });
  expect(first.stages).toHaveLength(6);
  expect([second, await live.finish()]).toEqual([first, first]);
  expect(await live.step("docs_list")).toMatchObject({ http: 410, code: "gone" });
  expect(await send(live.id)).toMatchObject({ status: "finished", expires_at: null });

  const { result, countersignature } = LiveEnvironmentResult.parse(first);
  const { keys }: any = await (await ours.request("/signing-keys")).json();
  expect(await findSigner(countersignature!, [keys[0].public_key])).not.toBeNull();
  const acceptance = statementIn(countersignature!, AcceptanceStatement.schema)!;
  expect(subjectsOf(acceptance)[0]!.digest).toBe(await digestOfEnvelope(result!));
  expect(await findSigner(result!, [acceptance.predicate.attempt_public_key])).not.toBeNull();
  expect(statementIn(result!, ResultStatement.schema)!.predicate).toMatchObject({
    job: { kind: "environment", owner: live.id },
    record: { seed: 11, calls: first.steps, verdict: { reward: 1 }, task: { digest: live.task_digest } },
  });
});

test("a seed gives one world, reset restores it exactly, and a memorised script fails on another", async () => {
  const [one, same, other] = await Promise.all([3, 3, 4].map((seed) => start("skill-constraint", { seed })));
  const script = await solve(through(one!));
  expect(await one!.reset()).toMatchObject({ seed: 3, steps: 0 });
  expect(await solve(through(one!))).toEqual(script);
  expect(await solve(through(same!))).toEqual(script);
  for (const { move } of script) await through(other!)(move);
  expect(await same!.reset(4)).toMatchObject({ seed: 4, steps: 0 });
  const results = await Promise.all([one!, same!, other!].map((live) => live.finish()));
  expect(results).toMatchObject([{ reward: 1 }, { reward: 0, seed: 4, failure_category: "no_changes" }, { reward: 0 }]);
});

test("reset forgets even what a pack keeps outside its state, and needs no body", async () => {
  const live = await start("counter");
  const before = await live.step("look");
  await live.step("add", { amount: 1 });
  const init = { method: "POST", headers: { authorization: `Bearer ${ours.apiKey}` } };
  expect((await fetch(`${url}/api/v1/environments/${live.id}/reset`, init)).status).toBe(200);
  expect(await live.step("look")).toEqual(before);
  await live.finish();
});

test("50 environments at once share no state, and leave the one trial slot free", async () => {
  const all = await Promise.all(Array.from({ length: 50 }, () => start("counter", { seed: 5 })));
  await Promise.all(all.map((live, index) => live.step("add", { amount: index })));
  const looks = await Promise.all(all.map(async (live) => (await live.step("look")).result));
  expect(looks.map(({ count }) => count)).toEqual([...all.keys()]);

  const { id } = await ours.client.createEvaluation({ tasks: ["greeting"], agent: { name: "oracle" } });
  await expect.poll(async () => (await ours.client.evaluation(id)).summary.mean_reward).toBe(1);

  await all[7]!.step("add", { amount: looks[7].target - 7 });
  const results = await Promise.all(all.map((live) => live.finish()));
  expect(results.map(({ reward }) => reward)).toEqual(all.map((_, index) => Number(index === 7)));
});

test("a malformed call gives an error to act on, the episode goes on, and its steps run out", async () => {
  const live = await start("counter");
  const deep = `{"name":"add","arguments":${"[".repeat(50)}${"]".repeat(50)}}`;
  const replies = [
    await live.step("lok"),
    await live.step("add", { amount: "two" }),
    await send(`${live.id}/step`, undefined, { method: "POST", body: deep }),
  ];
  expect(replies).toMatchObject([
    { ok: false, step: 1, error: expect.stringContaining("The tools are: look, add") },
    { ok: false, step: 2, error: expect.stringContaining("arguments.amount must be of type integer") },
    { ok: false, step: 3, error: expect.stringContaining("32 levels deep") },
  ]);
  expect(await send(`${live.id}/step`, { arguments: {} })).toMatchObject({ http: 400, fields: ["name"] });
  const { target } = (await live.step("look")).result;
  await live.step("add", { amount: target });
  expect(await live.step("look")).toMatchObject({ ok: true, step: 6, steps_left: 0 });
  expect(await live.step("add", { amount: 1 })).toMatchObject({ ok: false, error: expect.stringContaining("6 steps") });
  const finished = await live.finish();
  expect(finished).toMatchObject({ reward: 1, steps: 6 });
  const seen = JSON.stringify([live, replies, await send(live.id), finished, atob(finished.result.payload)]);
  expect(seen).not.toMatch(/hidden-state|initial\.target/);
});

test("a numbered step runs once, and calls sent together are put in order", async () => {
  const live = await start("counter");
  const tries = await Promise.all([1, 2, 3].map(() => live.step("add", { amount: 5 }, 1)));
  expect(tries).toEqual(Array(3).fill({ http: 200, ok: true, result: 5, step: 1, steps_left: 5 }));
  expect(await live.step("add", { amount: 6 }, 1)).toMatchObject({ http: 409, fields: ["step"] });
  expect((await live.step("look", {}, 3)).detail).toContain("The next step is 2");
  const together = await Promise.all([1, 2, 3].map(() => live.step("add", { amount: 5 })));
  expect(together.map(({ step, result }) => `${step}:${result}`).sort()).toEqual(["2:10", "3:15", "4:20"]);
  await live.finish();
});

test("one Idempotency-Key gives one environment", async () => {
  const keyed = (json: object) => send("start", json, { headers: { "idempotency-key": "once" } });
  expect(await keyed({ task: "countr" })).toMatchObject({ code: "unknown_task" });
  const [first, second] = await Promise.all([keyed({ task: "counter" }), keyed({ task: "counter", seed: 0 })]);
  expect(second).toEqual({ ...first, http: 201 });
  expect(await keyed({ task: "counter", seed: 1 })).toMatchObject({ code: "idempotency_conflict", fields: ["seed"] });
});

test("another org gets 404, and an agent's token opens only its own tools", async () => {
  const [live, neighbour] = await Promise.all([start("counter"), start("counter")]);
  const bodies = { "": undefined, "/step": { name: "look" }, "/reset": {}, "/finish": {}, "/mcp": {} };
  const headers = { authorization: `Bearer ${neighbour.mcp_token}` };
  for (const [path, json] of Object.entries(bodies)) {
    expect(await send(`${live.id}${path}`, json, {}, theirs), path).toMatchObject({ http: 404 });
    expect(await send(`${live.id}${path}`, json, { headers }), path).toMatchObject({ http: 401 });
  }
  expect(await send(`${neighbour.id}/reset`, {}, { headers })).toMatchObject({ http: 401 });
  expect(await send(live.id)).toMatchObject({ status: "ready", steps: 0 });
});

test("an idle environment expires", async () => {
  const { id } = await send("start", { task: "counter", idle_timeout_sec: 1 });
  await expect.poll(() => send(id)).toMatchObject({ http: 410, detail: expect.stringContaining("idle for 1 s") });
  for (const [path, json] of Object.entries({ step: { name: "look" }, reset: {}, finish: {}, mcp: {} }))
    expect(await send(`${id}/${path}`, json), path).toMatchObject({ http: 410 });
});

test("environments are listed, and one that is live counts as work under way", async () => {
  await pushTasks(theirs.client, await loadTasks([writePack()]));
  const read = async (path: string, org = theirs): Promise<any> => (await org.request(path)).json();
  const live = await start("counter");
  expect((await read("/environments?status=live&limit=1", ours)).items).toMatchObject([{ id: live.id, reward: null }]);
  expect((await ours.client.status()).work).toContain("environments");
  const { reward } = await live.finish();
  await expect
    .poll(async () => (await read("/environments?limit=1", ours)).items)
    .toMatchObject([{ id: live.id, task: "counter", status: "finished", reward }]);

  // The other org has no runner.
  await send("start", { task: "counter", start_timeout_sec: 1 }, {}, theirs);
  await expect.poll(() => read("/environments")).toMatchObject({ items: [{ status: "unstarted" }] });
  expect((await theirs.client.status()).work).toEqual([]);
});

test("a start that cannot succeed says why", async () => {
  const problems = await Promise.all([
    send("start", { task: "greeting" }),
    send("start", { task: "counter", pool: "empty", start_timeout_sec: 1 }),
    send("start", { task: "broken" }),
  ]);
  expect(problems).toMatchObject([
    { code: "unsupported_task", detail: expect.stringContaining("is not a pack") },
    { code: "unavailable", detail: expect.stringContaining('No runner of the pool "empty"') },
    { code: "invalid_task", detail: expect.stringContaining("no such table") },
  ]);
});

test("a world that dies gives a signed no verdict", async () => {
  const live = await start("counter");
  expect(await live.step("crash")).toMatchObject({ http: 410, detail: expect.stringContaining("world ended") });
  const finished = await live.finish();
  expect(finished).toMatchObject({ status: "no_verdict", reward: null, failure_category: "world_failed" });
  expect(finished.result).not.toBeNull();
});

test("a cut connection repeats no call, and a runner that stops interrupts its environments", async () => {
  const relay = await startRelay(url);
  const runner = startRunner("relayed", relay.url);
  const live = await start("counter", { pool: "relayed" });
  for (const [index, lost] of (["answer", "question"] as const).entries()) {
    relay.loseNext(lost);
    expect(await live.step("add", { amount: 1 })).toMatchObject({ result: index + 1, step: index + 1 });
  }
  expect(relay.webSockets()).toBe(3);

  runner.child.kill("SIGTERM");
  await runner.done;
  expect(await live.step("look")).toMatchObject({ http: 410, detail: expect.stringContaining("interrupted") });
  expect(await live.finish()).toMatchObject({ reward: null, failure_category: "runner_lost", result: null });
  expect(await send(live.id)).toMatchObject({ status: "interrupted" });
  relay.close();
});
