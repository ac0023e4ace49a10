import { TrialInput } from "../../../core/evaluations/job.ts";
import type { TaskSpec } from "../../../core/tasks/spec.ts";
import type { TrialRecord } from "../../../core/trials/record.ts";
import type { Attempt } from "../../engine/leases/attempt.ts";
import { accessUnder } from "../../engine/leases/grants.ts";
import type { RunnerContext } from "../../engine/leases/shared-work.ts";
import { needsOf } from "../../engine/scheduler/needs.ts";
import { attachLogs, isolationOf } from "../../engine/steps/evidence.ts";
import { gradeSteps } from "../../engine/steps/grade.ts";
import { openTaskRun, recordOf } from "../../engine/steps/record.ts";
import { withTask } from "../../engine/tasks/cache.ts";
import { StoredWork } from "./stored.ts";

/** A trial whose work comes from the snapshots of an earlier one. */
export function runRegrade({ shared, grants }: RunnerContext, attempt: Attempt): Promise<TrialRecord> {
  const input = TrialInput.required({ stored: true }).parse(attempt.lease.input);
  return recordOf(attempt, input, async (progress) => {
    const stored = new StoredWork(attempt, input.stored);
    const admit = async (spec: TaskSpec) => attempt.slot?.start(needsOf(spec));
    const asRepaired = await stored.wasRepaired();
    const source = { ...input, access: accessUnder(grants, input), admit, asRepaired, buildLog: "grader.build.log" };
    return withTask(shared, attempt, source, async (task) => {
      await using taskRun = await openTaskRun(attempt, await stored.onItsBase(task), input, grants);
      try {
        return await gradeSteps(attempt, taskRun, stored.submissions(taskRun.task), progress.steps, input.agent.name);
      } finally {
        progress.isolation = isolationOf(taskRun);
        if (!attempt.signal.aborted) await attachLogs(attempt, taskRun, { isRegrade: true });
      }
    });
  });
}
