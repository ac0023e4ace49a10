import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { LIMITS } from "../../../core/limits.ts";
import { writeTask } from "../../../test/tasks.ts";
import { sharedClient } from "../../../test/trials.ts";
import { Scheduler } from "../scheduler/scheduler.ts";
import { loadTasks } from "../task-files/load.ts";
import { Runner } from "./runner.ts";

test("a trial that is handed back for what its agent could have done is not drawn for ever", async () => {
  const [client, pool, stop] = [await sharedClient(), randomUUID(), new AbortController()];
  const tasks = (await pushTasks(client, await loadTasks([writeTask()]))).map(({ id }) => id);
  const { id } = await client.createEvaluation({ tasks, agent: { name: "nop" }, pool });
  using scheduler = new Scheduler({ cores: 1, mostTrials: 1, totalMb: 1000, availableMb: () => 1000 });
  let draws = 0;
  // The first is the machine's own doing, and is free.
  const trial = async ({ slot }) => scheduler.handBack(slot, { reason: "it hung up", isProvokable: ++draws > 1 });
  const sandboxes: any = { scratch: { path: tmpdir() }, provider: { capabilities: [] } };
  const options = { connection: client.connection, sandboxes, handlers: { trial }, pool, scheduler, log() {} };
  const running = new Runner(options, stop.signal).run();
  onTestFinished(() => {
    stop.abort();
    return running;
  });
  await expect.poll(async () => (await client.evaluation(id)).status, { timeout: 30_000 }).toBe("completed");
  expect(draws).toBe(LIMITS.attempts + 1);
  expect(JSON.stringify(await client.trial(id, `${id}.0`))).toContain("The runner was crowded: it hung up.");
});
