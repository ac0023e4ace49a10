import { afterAll, expect, test } from "vitest";
import { pushTasks } from "../../../cli/tasks/push.ts";
import { generateSigner } from "../../../core/signing/keys.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { startApi } from "../../../test/api.ts";
import { writeTask } from "../../../test/tasks.ts";

const patient = await startApi({ LEASE_TTL_MS: "600000" });
afterAll(() => patient.stop());

async function create({ client }: typeof patient.ours, settings: object) {
  await pushTasks(client, await loadTasks([writeTask()]));
  return client.createEvaluation({ tasks: ["greeting"], agent: { name: "nop" }, ...settings });
}

test("a run is cancelled when its own runner leaves, and not when a shared one does", async () => {
  const { request, client } = patient.ours;
  const afterLeaving = async (pool: string) => {
    const { id } = await create(patient.ours, { pool });
    await request("/runner/departures", { json: { runner: "r", pool } });
    return async () => (await client.evaluation(id)).cancel_reason;
  };
  const [shared, own] = [await afterLeaving("shared"), await afterLeaving("private-gone")];
  await expect.poll(own).toBe("runner_gone");
  expect(await shared()).toBeNull();
});

test("a job that is handed back unspent costs nothing, and one that may have spent costs its share", async () => {
  const { request, client } = patient.ours;
  const { id } = await create(patient.ours, { max_cost_usd: 3, concurrency: 1 });
  const leaseAndRelease = async (unspent: boolean) => {
    const json = { runner: "r", capabilities: ["job:trial"], public_keys: [(await generateSigner()).publicKey] };
    const [{ token, budget }] = (await (await request("/runner/leases", { json })).json()).leases;
    await request("/runner/heartbeats", {
      json: { tokens: [token], release: "stopping", unspent },
      headers: { authorization: `Bearer ${token}` },
    });
    return budget;
  };
  expect([await leaseAndRelease(true), await leaseAndRelease(false)]).toEqual([3, 3]);
  await expect.poll(async () => (await client.evaluation(id)).cancel_reason).toBe("budget_spent");
});
