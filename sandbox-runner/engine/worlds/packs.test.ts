import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { follow } from "../../../cli/evaluations/follow.ts";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { ROOT } from "../../../test/cli.ts";
import { COUNTER_WORLD, packConfig, writePack } from "../../../test/packs.ts";
import { byo, evaluate, nop, oracle, sharedClient, trialOf } from "../../../test/trials.ts";
import { loadTasks } from "../task-files/load.ts";

async function listen(handler?: RequestListener) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { agent: { name: "byo", url } as const, close };
}

/** An HTTP agent that gives these answers in turn, and keeps the last history that it saw. */
async function agentSaying(...answers: (string | ((history: any[]) => object))[]) {
  const seen: { history: any[] } = { history: [] };
  const { agent } = await listen(async (request, response) => {
    seen.history = ((await json(request)) as any).history;
    const answer = answers[seen.history.length] ?? '{"done": true}';
    response.end(typeof answer === "string" ? answer : JSON.stringify(answer(seen.history)));
  });
  return { agent, seen };
}

const LOOK = '{"name": "look"}';
const addTarget = (history: any[]) => ({ name: "add", arguments: { amount: history.at(-1).result.target } });
const script = (source: string) => `node --input-type=module -e "$(cat <<'JS'\n${source}\nJS\n)"`;

describe("a malformed call gives an error to act on, and the episode goes on", () => {
  test("over HTTP", async () => {
    const { agent, seen } = await agentSaying("<html>", '{"name": "add", "arguments": {"amout": 1}}', LOOK, addTarget);
    expect(await trialOf(writePack(), agent)).toMatchObject({ status: "scored", reward: 1 });
    expect(seen.history).toMatchObject([
      { ok: false, error: expect.stringContaining('Answer with {"name"') },
      { ok: false, error: expect.stringContaining('has no "amout"; it takes: amount') },
      { ok: true },
      { ok: true },
    ]);
  });

  test("over stdio", async () => {
    const command = script(`import { createInterface } from "node:readline";
      for await (const line of createInterface({ input: process.stdin })) {
        const { id, params: { history } } = JSON.parse(line);
        const last = history.at(-1);
        if (last?.error) console.error(last.error);
        const result = [null, { name: "lok" }, { name: "look" }, { name: "add", arguments: { amount: last?.result?.target } }, { done: true }][history.length];
        console.log("thinking");
        if (history.length === 1) console.log(JSON.stringify({ jsonrpc: "2.0", id: id - 1, result: { name: "late" } }));
        console.log(result ? JSON.stringify({ jsonrpc: "2.0", id, result }) : "{ cut off");
      }`);
    const trial = await trialOf(writePack(), byo(command));
    expect(trial).toMatchObject({ status: "scored", reward: 1 });
    expect(await trial.text("agent.log")).toMatch(/thinking[^]*Answer with[^]*There is no tool "lok"/);
  });

  test("over MCP", async () => {
    const command =
      script(`const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
      const post = async (body) => (await fetch(process.env.ASSAY_MCP_URL, { method: "POST", headers, body })).text();
      const call = (name, args) => post(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }));
      console.log(await post("{ cut off"), await call("add", {}));
      await call("add", { amount: Number(/target\\D+(\\d+)/.exec(await call("look", {}))[1]) });`);
    const trial = await trialOf(writePack(), { ...byo(command), protocol: "mcp" });
    expect(trial).toMatchObject({ status: "scored", reward: 1 });
    expect(await trial.text("agent.log")).toMatch(/-32700[^]*arguments.amount is required.*"isError":true/);
  });
});

test("an agent's URL that is closed, or that only fails, is no verdict", async () => {
  const failing = await listen((_, response) => response.writeHead(500).end("out of GPUs"));
  const closed = await listen();
  closed.close();
  const trials = await Promise.all([closed, failing].map(({ agent }) => trialOf(writePack(), agent)));
  const none = { status: "no_verdict", reward: null, failure_category: "agent_unreachable" };
  expect(trials).toMatchObject([
    { ...none, cause: expect.stringContaining("ECONNREFUSED") },
    { ...none, cause: expect.stringContaining("500 out of GPUs") },
  ]);
});

test("an agent cannot void a lost episode by failing, or by putting a line separator in a call", async () => {
  const crashing = await listen(async (request, response) => {
    const { history } = (await json(request)) as any;
    response.writeHead(history.length === 0 ? 200 : 500).end(LOOK);
  });
  const separating = await agentSaying('{"name": "add", "arguments": {"amount": "\\u2028"}}');
  const trials = await Promise.all([crashing, separating].map(({ agent }) => trialOf(writePack(), agent)));
  expect(trials).toMatchObject([{ reward: 0 }, { reward: 0 }]);
});

test("a call past the step limit does not run, and work within it counts", async () => {
  const pack = writePack({ "task.toml": packConfig(2) });
  const agents = [await agentSaying(LOOK, LOOK, addTarget), await agentSaying(LOOK, addTarget, LOOK)];
  expect(await Promise.all(agents.map(({ agent }) => trialOf(pack, agent)))).toMatchObject([
    { reward: 0, failure_category: "step_limit" },
    { reward: 1, steps: [{ agent: { limits_hit: ["steps"] } }] },
  ]);
});

test("an agent that never answers is graded at its time limit", async () => {
  const pack = writePack({ "task.toml": packConfig(6, 1) });
  const silent = await listen(() => {});
  const trials = await Promise.all([silent.agent, byo("sleep 600")].map((agent) => trialOf(pack, agent)));
  expect(trials).toMatchObject(Array(2).fill({ status: "scored", reward: 0, failure_category: "agent_timeout" }));
});

test("a user's own pack runs, and its code runs in a box", async () => {
  const pack = writePack();
  const exists = (path: string) => JSON.stringify({ name: "exists", arguments: { path } });
  const { agent, seen } = await agentSaying(...["world.mjs", join(pack, "task.toml"), "/tests/verify.mjs"].map(exists));
  const trials = await Promise.all([oracle, nop, agent].map((each) => trialOf(pack, each)));
  expect(trials.map(({ reward }) => reward)).toEqual([1, 0, 0]);
  expect(seen.history.map(({ result }) => result)).toEqual([true, false, false]);
});

test("an agent's box holds none of the pack's files", async () => {
  const pack = writePack({ "environment/planted.txt": "", "tests/planted.txt": "", "solution/planted.txt": "" });
  const search =
    "find / \\( -path /usr -o -path /proc \\) -prune -o \\( -name 'planted*' -o -name state.json \\) -print";
  const trial = await trialOf(pack, byo(`touch /tmp/planted-by-agent; ${search} >/tmp/found; cat /tmp/found >&2`));
  expect((await trial.text("agent.log")).split("\n").filter((line) => line.startsWith("/"))).toEqual([
    "/tmp/planted-by-agent",
  ]);
});

test("a broken world or verifier is no verdict", async () => {
  const world = (text: string) => ({ "environment/world.mjs": text });
  const cases = [
    [world("export const tools = ["), "world_failed", "SyntaxError"],
    [world(COUNTER_WORLD.replace('"look"', '"Look!"')), "world_failed", "not well formed"],
    [world(COUNTER_WORLD.replace("(state.count += amount)", "process.exit(1)")), "world_failed", "ended"],
    [
      world(`import { writeSync } from "node:fs"; writeSync(1, "noise\\n");\n${COUNTER_WORLD}`),
      "world_failed",
      "not well formed",
    ],
    [{ "tests/verify.mjs": "export const verify = () => ({ other: 1 });" }, "reward_invalid", "reached"],
  ] as const;
  const packs = cases.map(([files], index) => writePack(files, `broken-${index}`));
  expect((await evaluate(packs, oracle)).trials).toMatchObject(
    cases.map(([, failure_category, cause]) => ({
      reward: null,
      failure_category,
      cause: expect.stringContaining(cause),
    })),
  );
});

test("a pack's trial is regraded from its stored state and log", async () => {
  const client = await sharedClient();
  const { agent } = await agentSaying(LOOK, LOOK, LOOK);
  const { evaluation, trials } = await evaluate([writePack({}, "regraded-pack")], agent);
  const verifier = "export const verify = ({ actions }) => ({ reached: actions.length / 4 });";
  const [corrected] = await pushTasks(
    client,
    await loadTasks([writePack({ "tests/verify.mjs": verifier }, "regraded-pack")]),
  );
  const regrade = await client.regrade(evaluation.id, { tasks: [corrected!.id] });
  const { summary } = await follow(client, regrade, new AbortController().signal);
  expect([trials[0]!.reward, summary.mean_reward]).toEqual([0, 0.75]);
});

test("the pack in the manual scores 1 with its solution", async () => {
  const blocks = readFileSync(join(ROOT, "docs/reference/tasks.md"), "utf8").matchAll(
    /^`([\w./]+)`\n\n```\w+\n([^]*?)^```/gm,
  );
  const files = Object.fromEntries([...blocks].map(([, path, text]) => [path, text]));
  expect(Object.keys(files)).toHaveLength(5);
  expect(await trialOf(writePack(files), oracle)).toMatchObject({ reward: 1, stages: [{}, { gate: true }] });
});
