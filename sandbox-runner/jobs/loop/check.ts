import { ENVIRONMENT_LIMITS } from "../../../core/contracts/environment.ts";
import { fromUtf8 } from "../../../core/encoding/bytes.ts";
import { CHECK_LOG, type InputOf, type LoopRecord, type PinnedTask } from "../../../core/loops/job.ts";
import { LOOP_LIMITS } from "../../../core/loops/limits.ts";
import { WORKTREE } from "../../../core/sessions/spec.ts";
import { reaches } from "../../../core/statistics/tolerance.ts";
import { obstacleTo } from "../../../core/tasks/version.ts";
import type { CheckRun } from "../../engine/contracts/checks.ts";
import { accessUnder, requireHosts } from "../../engine/leases/grants.ts";
import { networkFor } from "../../engine/sandbox/network.ts";
import { blobOf } from "../../engine/snapshots/snapshot.ts";
import { entriesUnder, prune, sorted, type Tree } from "../../engine/snapshots/tree.ts";
import { gradeSteps } from "../../engine/steps/grade.ts";
import { StepRunner } from "../../engine/steps/runner.ts";
import { type Submissions, untouchedStep } from "../../engine/steps/submissions.ts";
import { withTask } from "../../engine/tasks/cache.ts";
import { TaskRun } from "../../engine/tasks/run.ts";
import { environmentOf, Fault, inClone, keep, type LoopJob } from "./clone.ts";

type Job = LoopJob & InputOf<"check">;
type Finding = { passed: boolean; detail: string; output: string };

const CHECK_OUT_CODE = `
[ "$(code_of "$HEAD")" = "$CODE" ]
git read-tree --reset -u "$CODE"
`;

/** Judges exactly what a PASS binds: the code, without the agents' notes and without the history that holds them. */
export async function check(job: Job): Promise<LoopRecord> {
  const { history, code, gate, task } = job.order;
  const finding = task ? await gradeByTask(job, task) : await runCommand(job, await codeOf(job));
  const provider = job.attempt.workspace.provider.name;
  return { outcome: "checked", commit: history.head.commit, code, gate, task, provider, ...finding };
}

async function codeOf(job: Job): Promise<Tree> {
  const { history, code } = job.order;
  const { tree } = await inClone(job, history, [], { script: CHECK_OUT_CODE, env: { CODE: code } });
  return prune(tree, (path) => path === `${WORKTREE}/.git`);
}

async function runCommand(job: Job, files: Tree): Promise<Finding> {
  const { attempt, order, grants } = job;
  const { id: name, command, timeout_sec } = order.gate;
  if (command === undefined) throw new Fault(`The gate ${name} names nothing to run.`);
  requireHosts(grants, order.allow_hosts);
  using network = await networkFor({ hosts: order.allow_hosts, phase: "grader" }, attempt.signal);
  const environment = await environmentOf(job, order.history, order.allow_hosts);
  const { runs, fault } = await environment.check(files, [{ name, command }], {
    timeoutSec: timeout_sec,
    network,
    isGate: true,
  });
  if (fault) throw fault;
  const { name: ran, passed, run, output } = runs[0] as CheckRun;
  const what = ran === name ? "Its command" : "The set-up";
  await keep(attempt, CHECK_LOG, blobOf(output));
  return {
    passed,
    detail: run.timed_out
      ? `${what} ran past ${ran === name ? timeout_sec : ENVIRONMENT_LIMITS.setupSec} s.`
      : `${what} exited with ${run.exit_code}.`,
    output: fromUtf8(output).slice(-LOOP_LIMITS.outputChars).toWellFormed(),
  };
}

/** The code is laid over the task's working folder, and graded as an agent's work would be. */
function gradeByTask(job: Job, pinned: PinnedTask): Promise<Finding> {
  const { shared, grants, attempt, org, order } = job;
  const { host_image, min_reward } = order.gate;
  return withTask(shared, attempt, { org, task: pinned, host_image, access: accessUnder(grants, {}) }, async (task) => {
    const obstacle = obstacleTo(task.facts, host_image);
    if (obstacle !== null) throw new Fault(obstacle);
    const { environment } = task.spec;
    // Only now, so that nothing of the agents' is on the machine while it makes images that others will use.
    const files = await codeOf(job);
    const code = sorted(entriesUnder(files, WORKTREE)).map(
      ([path, node]) => [environment.workdir.replace(/\/$/, "") + path.slice(WORKTREE.length) || "/", node] as const,
    );
    await using taskRun = new TaskRun(attempt.workspace, task, grants.env);
    await using runner = new StepRunner(taskRun);
    const submissions: Submissions = async (step) => ({
      ...(await runner.step(step, [], ({ main }) => main.sandbox.put(code))),
      record: untouchedStep(step.name),
    });
    const verdict = await gradeSteps(attempt, taskRun, submissions, []);
    for (const artifact of attempt.artifacts) {
      const inline = attempt.inline[artifact.digest];
      if (inline !== undefined) await attempt.upload(blobOf(new Uint8Array(Buffer.from(inline, "base64"))));
    }
    // A grader's own words may quote its hidden tests, and these reach the Builder.
    if (verdict.status !== "scored") throw new Fault(`${pinned.name} gave no verdict: ${verdict.failure_category}.`);
    const detail = `The task ${pinned.name} gave the reward ${verdict.reward}, and ${min_reward} is needed.`;
    return { passed: reaches(verdict.reward, min_reward), detail, output: "" };
  });
}
