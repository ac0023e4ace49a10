import { setTimeout as sleep } from "node:timers/promises";
import { fromUtf8 } from "../../core/encoding/bytes.ts";
import { isFinished, type Trial } from "../../core/evaluations/evaluation.ts";
import { Problem } from "../../core/problems.ts";
import type { Pool } from "../../core/runners/pool.ts";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import type { Client } from "../client/client.ts";
import { Pools } from "../client/pools.ts";
import { ProjectClient } from "../client/projects.ts";
import { pushTasks } from "../tasks/push.ts";
import { withTempFolder } from "../terminal/temp-folder.ts";
import { commandOf, type Probe, writeProbe } from "./probes.ts";

/** So that its tasks and scores mix with nobody's. */
const PROJECT = "doctor";

export interface Place {
  client: Client;
  pool: string;
  timeoutSec: number;
  signal: AbortSignal;
}

export async function findPool({ client, pool }: Place): Promise<Pool | undefined> {
  return (await new Pools(client.connection).list()).find(({ name }) => name === pool);
}

export async function openProject({ client }: Place): Promise<void> {
  await new ProjectClient(client.connection).create({ slug: PROJECT, name: "Doctor" }).catch((error: unknown) => {
    if (!(error instanceof Problem && error.code === "conflict")) throw error;
  });
}

/** Throws, with the cause, unless the probe ran to its end and found no fault. */
export async function runProbe(place: Place, probe: Probe): Promise<{ evaluationId: string; trial: Trial }> {
  const { client, pool } = place;
  const versions = await withTempFolder("doctor", async (folder) =>
    pushTasks(client, await loadTasks([writeProbe(probe, folder)]), PROJECT),
  );
  const { id } = await client.createEvaluation({
    project: PROJECT,
    pool,
    tasks: versions.map((version) => version.id),
    agent: { name: "script", command: commandOf(probe) },
  });
  await finish(place, id).catch(async (error: unknown) => {
    await client.cancel(id);
    throw error;
  });
  const [trial] = await client.trials(id);
  if (!trial) throw new Error(`${id} has no trial.`);
  const more = `See: assay results ${trial.id}`;
  if (trial.reward !== 1) throw new Error(`${trial.cause ?? `The trial scored ${trial.reward}.`}\n${more}`);
  const hasLog = trial.artifacts.some(({ name }) => name === "agent.log");
  const faults = hasLog && fromUtf8(await client.artifact(id, trial.id, "agent.log")).match(/(?<=^FAULT: ).*/gm);
  if (faults)
    throw new Error([...faults.map((line) => line.replace(/^./, (first) => first.toUpperCase())), more].join("\n"));
  return { evaluationId: id, trial };
}

async function finish(place: Place, id: string): Promise<void> {
  const { client, timeoutSec, signal } = place;
  const deadline = Date.now() + timeoutSec * 1000;
  for (
    let evaluation = await client.evaluation(id);
    !isFinished(evaluation);
    evaluation = await client.evaluation(id)
  ) {
    const problem = (await findPool(place))?.microvms?.problem;
    if (problem) throw new Error(`No microVM can be started. ${problem}`);
    if (Date.now() > deadline)
      throw new Error(`${id} was still ${evaluation.status} after ${timeoutSec} s. See --timeout.`);
    await sleep(1000, undefined, { signal });
  }
}
