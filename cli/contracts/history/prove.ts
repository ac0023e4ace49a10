import { Problem } from "../../../core/problems.ts";
import { passes } from "../../../core/statistics/tolerance.ts";
import { loadTasks } from "../../../sandbox-runner/engine/task-files/load.ts";
import { Client } from "../../client/client.ts";
import { follow } from "../../evaluations/follow.ts";
import { requireLocalRunner } from "../../local/attach.ts";
import { Home } from "../../local/home.ts";
import { pushTasks } from "../../tasks/push.ts";
import { Dropped } from "./commit.ts";

/** Runs the task as `assay run` would, with the fix and with nothing. Always here: the code is private, whoever is logged in. */
export async function prove(folder: string, signal: AbortSignal): Promise<{ oracle_trial: string; nop_trial: string }> {
  const tasks = await loadTasks([folder]).catch((error: unknown) => {
    throw error instanceof Problem ? new Dropped("invalid_task", error.message.replaceAll(`${folder}: `, "")) : error;
  });
  const client = new Client(await requireLocalRunner(new Home()));
  const versions = (await pushTasks(client, tasks)).map(({ id }) => id);
  const trialOf = async (name: "oracle" | "nop") => {
    const started = await client.createEvaluation({ tasks: versions, agent: { name } });
    await follow(client, started, signal);
    const [trial] = await client.trials(started.id);
    return { id: trial?.id ?? "", reward: trial?.reward ?? null };
  };
  const [oracle, nop] = await Promise.all([trialOf("oracle"), trialOf("nop")]);
  signal.throwIfAborted();
  const outcome = ({ id, reward }: typeof nop) =>
    `${reward === null ? "got no verdict" : `scored ${reward}`}. See: assay results ${id}`;
  if (!passes(oracle.reward)) throw new Dropped("fix_scored_below_1", `The fix ${outcome(oracle)}`);
  if (nop.reward !== 0) throw new Dropped("nop_scored_above_0", `Doing nothing ${outcome(nop)}`);
  return { oracle_trial: oracle.id, nop_trial: nop.id };
}
