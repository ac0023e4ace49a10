import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { pushTasks } from "../cli/tasks/push.ts";
import { HeartbeatReply } from "../core/jobs/protocol.ts";
import { loadTasks } from "../sandbox-runner/engine/task-files/load.ts";
import { leaseByHand } from "./by-hand.ts";
import { WatchedHome } from "./running.ts";
import { writeTask } from "./tasks.ts";

const TTL_MS = 3000;
const env = { ASSAY_SERVER_LEASE_TTL_MS: String(TTL_MS) };

/** For longer than a lease. */
async function suspend(...pids: number[]): Promise<void> {
  for (const pid of pids) process.kill(pid, "SIGSTOP");
  await sleep(1.2 * TTL_MS);
  for (const pid of pids) process.kill(pid, "SIGCONT");
}

test("a lease outlasts a server that stands still, but not a runner that is gone", async () => {
  const home = new WatchedHome();
  await home.run(["results", "--json"], { env });
  const { client } = home;
  const { connection } = client;
  const [version] = await pushTasks(client, await loadTasks([writeTask()]));
  await client.createEvaluation({ tasks: [version!.id], agent: { name: "nop" }, pool: "lab" });
  const { token, job } = (await leaseByHand(connection, "lab"))[0]!;

  await suspend(home.workerd);
  // The Queue's alarm is overdue, and gets to go first.
  await sleep(200);
  const reply = await connection.json(HeartbeatReply, "/runner/heartbeats", { json: { tokens: [token] }, token });
  expect(reply).toEqual({ lost: [] });
  await expect
    .poll(() => leaseByHand(connection, "lab"), { interval: 200 })
    .toMatchObject([{ job, attempt: { number: 2 } }]);
});

test("a run that holds a model key carries on after sleep, and is cancelled when its command is killed", async () => {
  const home = new WatchedHome();
  const args = ["run", writeTask(), "--agent", "byo", "--command", "sleep 600"];
  const run = home.start(args, { env: { ...env, OPENAI_API_KEY: "sk-never-used" } });
  onTestFinished(() => void run.child.kill("SIGKILL"));
  await expect.poll(() => run.output.stderr).toMatch(/ev_\w+/);
  const id = /ev_\w+/.exec(run.output.stderr)![0];
  await expect.poll(() => home.client.trials(id)).toMatchObject([{ status: "running" }]);
  const before = await home.client.trials(id);

  await suspend(run.child.pid!, home.daemon!.pid, home.workerd);
  await suspend(run.child.pid!);
  expect(await home.client.trials(id)).toEqual(before);

  run.child.kill("SIGKILL");
  await expect.poll(async () => (await home.client.evaluation(id)).cancel_reason).toBe("runner_gone");
});
