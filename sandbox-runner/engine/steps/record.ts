// How a trial and a regrade both begin and end.
import { digestOfJson } from "../../../core/encoding/digest.ts";
import { clip } from "../../../core/encoding/text.ts";
import type { TrialInput } from "../../../core/evaluations/job.ts";
import { messageOf } from "../../../core/problems.ts";
import { environmentsOf } from "../../../core/tasks/spec.ts";
import { obstacleTo } from "../../../core/tasks/version.ts";
import { labelsOf } from "../../../core/trials/labels.ts";
import { NO_USAGE, type TrialRecord } from "../../../core/trials/record.ts";
import { EVIDENCE_MISSING, NoVerdictError, noVerdict, type Verdict } from "../../../core/trials/verdict.ts";
import type { Attempt } from "../leases/attempt.ts";
import type { Grants } from "../leases/grants.ts";
import type { ReadyTask } from "../tasks/cache.ts";
import { TaskRun } from "../tasks/run.ts";
import { withRepository } from "./contract.ts";

/** Filled in as the trial goes, so that one which ends in no verdict still says how far it got. */
export type Progress = Pick<TrialRecord, "isolation" | "steps" | "usage" | "agent_version" | "agent_setup">;

/** Refuses a task that cannot run here, before the agent has spent anything. */
export async function openTaskRun(
  attempt: Attempt,
  ready: ReadyTask,
  input: TrialInput,
  grants: Grants,
): Promise<TaskRun> {
  const task = await withRepository(attempt, ready, input.repeat);
  const obstacle = obstacleTo(task.facts, input.host_image);
  if (obstacle !== null) throw new NoVerdictError("unsupported_feature", obstacle);
  const taskRun = new TaskRun(attempt.workspace, task, grants.env);
  attempt.conceal(taskRun.secrets);
  taskRun.require([...environmentsOf(task.spec), ...task.spec.steps.map(({ grader }) => grader)].map(({ env }) => env));
  return taskRun;
}

function withRefusals(verdict: Verdict, refused: Attempt["refused"]): Verdict {
  const [why] = refused.values();
  if (why === undefined) return verdict;
  const note = `${EVIDENCE_MISSING}: ${clip([...refused.keys()].join(", "), 300)}. ${why}`;
  return { ...verdict, cause: clip(verdict.cause === null ? note : `${note} ${verdict.cause}`, 2000) };
}

/** The record to sign. A fault that has no name is thrown, so that the job is tried again while it has attempts left. */
export async function recordOf(
  attempt: Attempt,
  { task: { archive: _, ...task }, agent, stored, name, tags, experiment_id }: TrialInput,
  judge: (progress: Progress) => Promise<Verdict>,
): Promise<TrialRecord> {
  const { usage = NO_USAGE, agent_version = null, agent_setup } = stored ?? {};
  const progress: Progress = { isolation: null, steps: [], usage, agent_version, ...(agent_setup && { agent_setup }) };
  const verdict = await judge(progress).catch((error: unknown) => {
    if (error instanceof NoVerdictError) return error.verdict;
    if (attempt.lease.is_last_attempt && !attempt.signal.aborted) return noVerdict("runner_error", messageOf(error));
    throw attempt.mask.error(error);
  });
  return {
    ...labelsOf({ name, tags }),
    ...(experiment_id && { experiment_id }),
    task,
    agent,
    agent_digest: await digestOfJson(agent),
    verdict: attempt.mask.json(withRefusals(verdict, attempt.refused)),
    ...progress,
  };
}
