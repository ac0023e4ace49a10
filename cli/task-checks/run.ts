import pMap, { pMapSkip } from "p-map";
import type { NetworkChoice } from "../../core/evaluations/requests.ts";
import { messageOf, Problem } from "../../core/problems.ts";
import type { TaskReport } from "../../core/task-checks/report.ts";
import type { LocalTask } from "../../sandbox-runner/engine/task-files/load.ts";
import type { Client } from "../client/client.ts";
import { ProjectClient } from "../client/projects.ts";
import { follow } from "../evaluations/follow.ts";
import { pushTasks } from "../tasks/push.ts";
import { note } from "../terminal/print.ts";
import { type CheckSettings, checkTask, type Evaluate } from "./check.ts";
import type { CheckProgress } from "./progress.ts";

/** So that runners have work while one task is between its rounds. */
const TASKS_AT_ONCE = 3;

export interface RunSettings extends CheckSettings {
  hostImage?: boolean;
  network?: NetworkChoice;
  project?: string;
  pool?: string;
}

export async function checkTasks(
  client: Client,
  tasks: LocalTask[],
  settings: RunSettings,
  interrupt: AbortSignal,
  progress?: CheckProgress,
): Promise<TaskReport[]> {
  const { hostImage: host_image, network, project, pool } = settings;
  const versions = await pushTasks(client, tasks, project);
  const failed = new AbortController();
  const stop = AbortSignal.any([interrupt, failed.signal]);
  const check = async (task: LocalTask, position: number) => {
    const common = { tasks: [versions[position]?.id ?? ""], host_image, network, project, pool };
    const evaluate: Evaluate = async (request) => {
      if (stop.aborted) throw new Problem("not_finished", "The check was interrupted.");
      const started = await client.createEvaluation({ ...request, ...common });
      await follow(client, started, stop, progress);
      return client.trials(started.id);
    };
    const report = await checkTask(client, evaluate, task, settings);
    if (!stop.aborted) await store(client, report, project);
    progress?.finish(report);
    return report;
  };
  // After one failure, the evaluations of the other tasks are cancelled and not left running.
  const cancel = (error: unknown): typeof pMapSkip => {
    failed.abort(error);
    return pMapSkip;
  };
  const reports = await pMap(tasks, (task, at) => check(task, at).catch(cancel), { concurrency: TASKS_AT_ONCE });
  failed.signal.throwIfAborted();
  return reports;
}

/** For the console. The check itself stands, even if a server will not keep it. */
async function store(client: Client, { task, digest, probes }: TaskReport, project: string | undefined): Promise<void> {
  if (probes.length === 0) return;
  await new ProjectClient(client.connection)
    .recordCheck(task, { digest, probes }, project)
    .catch((error: unknown) => note(`The findings for ${task} were not stored. ${messageOf(error)}`));
}
