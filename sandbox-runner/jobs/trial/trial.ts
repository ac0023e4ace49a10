// A trial, from top to bottom: lease, open, set up, run the agent, snapshot, grade, sign.
import { TrialInput } from "../../../core/evaluations/job.ts";
import type { TaskSpec } from "../../../core/tasks/spec.ts";
import type { StepRecord, TrialRecord } from "../../../core/trials/record.ts";
import type { Verdict } from "../../../core/trials/verdict.ts";
import { prepareAgent } from "../../engine/agents/prepare.ts";
import type { Attempt } from "../../engine/leases/attempt.ts";
import { accessUnder, requireGrants } from "../../engine/leases/grants.ts";
import type { RunnerContext } from "../../engine/leases/shared-work.ts";
import { needsOf } from "../../engine/scheduler/needs.ts";
import { runStep } from "../../engine/steps/agent.ts";
import { concealWritten } from "../../engine/steps/contract.ts";
import { attachLogs, isolationOf } from "../../engine/steps/evidence.ts";
import { gradeSteps } from "../../engine/steps/grade.ts";
import { openTaskRun, recordOf } from "../../engine/steps/record.ts";
import { StepRunner } from "../../engine/steps/runner.ts";
import { type Submissions, storeBase, storeWork } from "../../engine/steps/submissions.ts";
import { withTask } from "../../engine/tasks/cache.ts";
import { AgentLog } from "./log.ts";

export function runTrial({ shared, grants }: RunnerContext, attempt: Attempt): Promise<TrialRecord> {
  // 1. The lease says what to do. The runner's own grants are the ceiling for what it asks.
  const { lease, signal } = attempt;
  const input = TrialInput.parse(lease.input);
  const admit = async (spec: TaskSpec) => attempt.slot?.start(needsOf(spec));
  const source = { ...input, access: accessUnder(grants, input), admit, buildLog: "build.log" };

  const record = recordOf(attempt, input, async (progress) => {
    requireGrants(input, grants);

    // 2. Open the task and the agent. Trials share the images of a task version, and the agent's files of a run.
    return withTask(shared, attempt, source, (task) =>
      shared.use(input.org, input.experiment_id ?? lease.job.owner, signal, async (share) => {
        await using taskRun = await openTaskRun(attempt, task, input, grants);
        const agent = await prepareAgent(attempt, input.agent, {
          grants,
          credentials: await attempt.secrets(),
          site: { org: input.org, access: source.access, share, announce: (line) => attempt.announce(line) },
          price: input.price ?? null,
          maxCostUsd: lease.budget ?? input.max_trial_cost_usd ?? null,
          draw: lease.budget !== null && input.max_trial_cost_usd === undefined ? attempt.draw : undefined,
          maxTokens: input.max_tokens ?? null,
          requestsPerMinute: input.requests_per_minute,
        });
        if (agent.installed) {
          progress.agent_setup = agent.installed.record;
          attempt.announce("");
        }
        Object.assign(agent.env, { ASSAY_TASK: input.task.name, ASSAY_REPEAT: String(input.repeat) });
        const log = new AgentLog(attempt, agent);

        try {
          await using runner = new StepRunner(taskRun);
          await storeBase(attempt, taskRun.task);
          const doStep: Submissions = async (step, stepNumber) => {
            // 3. Set the step up in the sandbox, and run the agent there. Its cores are lent while it waits on its model.
            const result = await runStep(runner, step, agent, input.seed);
            await concealWritten(attempt, taskRun.task, result);
            await log.add(step, stepNumber, result);
            await attempt.slot?.work();

            // 4. Snapshot what it left, before any grader can change that.
            return storeWork(attempt, taskRun.task, step, stepNumber, result);
          };

          // 5. Grade each step when it is done, and audit the grader. A step that falls short ends the trial.
          const verdict = await gradeSteps(attempt, taskRun, doStep, progress.steps, input.agent.name);
          if (lostToMemory(verdict, progress.steps)) attempt.slot?.noteOutOfMemory();
          return verdict;
        } finally {
          // 6. Keep the evidence, however the trial ended.
          Object.assign(progress, await log.close(taskRun.task.spec.steps[0]?.instruction ?? ""));
          progress.isolation = isolationOf(taskRun, { hasGateway: agent.gateway !== null });
          await attachLogs(attempt, taskRun);
        }
      }),
    );
  });

  // 7. The runner signs this with the lease's key, together with the digest of each artifact.
  return record;
}

function lostToMemory({ reward, failure_category }: Verdict, steps: StepRecord[]): boolean {
  const wasKilled = steps.some(({ agent, grader }) =>
    [agent, grader].some((run) => run?.limits_hit.includes("memory")),
  );
  return reward !== 1 && (wasKilled || failure_category === "out_of_memory");
}
