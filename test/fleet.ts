import { expect, vi } from "vitest";
import { Client } from "../cli/sdk/index.ts";
import { writeTask } from "./tasks.ts";
import { startHosted } from "./vercel.ts";

type Settings = Partial<Parameters<Client["createEvaluation"]>[0]>;

/** A deployment with microVMs, whose org has the greeting task. */
export async function startFleet(vars: Record<string, string> = {}) {
  const hosted = await startHosted({ LEASE_TTL_MS: "600000", ...vars });
  const client = new Client({ url: hosted.url, apiKey: hosted.ours.apiKey });
  await client.uploadTask(writeTask());
  const create = async (settings: Settings = {}) =>
    (await client.createEvaluation({ tasks: ["greeting"], agent: { name: "oracle" }, ...settings })).id;
  const pool = async () => (await client.pools.list())[0]!;
  const allStopped = async () => {
    await vi.waitUntil(async () => (await pool()).microvms?.running === 0, { timeout: 60_000 });
    expect(hosted.vercel.running).toEqual([]);
  };
  /** The trials, once no microVM is left. */
  const finish = async (id: string) => {
    await client.wait(id);
    await allStopped();
    return client.trials(id);
  };
  return { ...hosted, client, create, pool, allStopped, finish };
}
