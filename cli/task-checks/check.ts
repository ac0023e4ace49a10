import { fromUtf8 } from "../../core/encoding/bytes.ts";
import type { Trial } from "../../core/evaluations/evaluation.ts";
import { formatBytes } from "../../core/limits.ts";
import { passes } from "../../core/statistics/tolerance.ts";
import { CHECKS, type CheckName, isCheat } from "../../core/task-checks/checks.ts";
import {
  judgeProbe,
  type Observed,
  type ProbeResult,
  passesEveryStep,
  withoutTrial,
} from "../../core/task-checks/judge.ts";
import { reportOn, type TaskReport } from "../../core/task-checks/report.ts";
import type { LocalTask } from "../../sandbox-runner/engine/task-files/load.ts";
import type { Client } from "../client/client.ts";
import { uploadZip } from "../tasks/push.ts";
import { callsOf, MAX_WORK_BYTES, stepArtifacts, workOf } from "./artifacts.ts";
import type { StepWork } from "./changes.ts";
import { PROBE_COMMAND, probeFilesOf } from "./probe-files.ts";
import { ownProbes, type PlannedProbe, packProbes, taskProbes } from "./probes.ts";

export interface CheckSettings {
  checks: CheckName[];
  runs: number;
  seed: number;
  maxProbes: number;
  maxHang: number;
  strict: boolean;
}

type Request = Pick<Parameters<Client["createEvaluation"]>[0], "agent" | "repeats" | "seed" | "same_seed">;

/** Runs one evaluation of the task to its end, and gives its trials in the order of their repeats. */
export type Evaluate = (request: Request) => Promise<Trial[]>;

/** First the oracle and `nop`, then the probes that are planned from what the oracle did. */
export async function checkTask(
  client: Client,
  evaluate: Evaluate,
  task: LocalTask,
  settings: CheckSettings,
): Promise<TaskReport> {
  const { checks, seed } = settings;
  const kind = task.spec.layout === "pack" ? "pack" : "task";
  const wants = (check: CheckName) => checks.includes(check) && (CHECKS[check].only ?? kind) === kind;
  const runsOf = (check: CheckName) => (wants(check) ? settings.runs : 1);
  const oracleRuns = Math.max(runsOf("oracle"), wants("replay-seed") ? 2 : 1);
  const needsControls = checks.some((check) => wants(check) && check !== "correct" && check !== "wrong");
  const [oracles, nops] = needsControls
    ? await Promise.all([
        evaluate({ agent: { name: "oracle" }, repeats: oracleRuns, seed }),
        evaluate({ agent: { name: "nop" }, repeats: kind === "pack" ? runsOf("nop") : 1, seed }),
      ])
    : [[], []];
  const controlResults = (check: CheckName, trials: Trial[]) =>
    (wants(check) ? trials : []).map((trial) => {
      const label = kind === "pack" ? `seed ${trial.seed}` : `run ${trial.repeat}`;
      return judgeProbe({ check, label }, { trial, log: "" }, null);
    });

  const { probes, work } = await plan(client, task, oracles, settings);
  const wanted = probes.filter(({ check }) => wants(check));
  const runnable = wanted.filter(({ obstacle }) => !obstacle).slice(0, settings.maxProbes);
  const observed = new Map<PlannedProbe, Observed>();
  await Promise.all(
    [false, true].map(async (holdsSolution) => {
      const batch = runnable.filter((probe) => (probe.holdsSolution ?? false) === holdsSolution);
      if (batch.length === 0) return;
      const bundle = await uploadZip(client, probeFilesOf(batch, task, work));
      const agent = { name: "byo", label: "task-check", command: PROBE_COMMAND, bundle } as const;
      for (const trial of await evaluate({ agent, repeats: batch.length, seed, same_seed: true })) {
        const probe = batch[trial.repeat - 1];
        const logs = await stepArtifacts(client, trial, "agent.log");
        if (probe) observed.set(probe, { trial, log: logs.map((log) => fromUtf8(log)).join("\n") });
      }
    }),
  );

  const results = [
    ...controlResults("oracle", oracles),
    ...controlResults("nop", nops),
    ...judgeAll(wanted, observed, nops[0]?.reward ?? null, settings.maxProbes),
  ];
  if (wants("isolation")) results.push(judgeIsolation(task, results));
  for (const check of checks.filter(wants)) {
    if (!results.some((result) => result.check === check))
      results.push(withoutTrial({ check, label: check }, "not_applicable", `The task has no checks/${check}-*.`));
  }
  return reportOn({ task: task.name, digest: task.facts.digest, kind }, results, settings.strict);
}

async function plan(
  client: Client,
  task: LocalTask,
  oracles: Trial[],
  { maxHang }: CheckSettings,
): Promise<{ probes: PlannedProbe[]; work: StepWork[] }> {
  const [first] = oracles;
  const tooLarge = `The solution writes more than ${formatBytes(MAX_WORK_BYTES)}, which is too much to work from.`;
  const work =
    first && passes(first.reward) ? ((await workOf(client, first)) ?? tooLarge) : "It needs a solution that scores 1.";
  let probes: PlannedProbe[];
  if (task.spec.layout !== "pack") probes = await taskProbes(task, work, maxHang);
  else if (typeof work === "string") probes = packProbes(task, work);
  else {
    const episodes = oracles.map(async (trial) => ({
      seed: trial.seed ?? 0,
      calls: callsOf(trial === first ? work : ((await workOf(client, trial)) ?? [])),
    }));
    probes = packProbes(task, await Promise.all(episodes));
  }
  // Where even the solution fails, a cheat's 0 would show nothing.
  if (task.facts.has_solution && !oracles.some(({ reward }) => (reward ?? 0) > 0))
    probes = probes.map((probe) => ({ ...probe, obstacle: ["not_checked", "It needs a solution that scores 1."] }));
  const isRebuilt = task.spec.layout !== "pack" && typeof work !== "string";
  return { probes: [...ownProbes(task), ...probes], work: isRebuilt ? work : [] };
}

function judgeAll(
  probes: PlannedProbe[],
  observed: Map<PlannedProbe, Observed>,
  idle: number | null,
  cap: number,
): ProbeResult[] {
  const control = [...observed].find(([{ isControl }]) => isControl)?.[1].trial;
  return probes.map((probe) => {
    const seen = observed.get(probe);
    if (probe.obstacle) return withoutTrial(probe, ...probe.obstacle);
    if (!seen) return withoutTrial(probe, "not_run", `It is past --max-probes ${cap}.`);
    const result = judgeProbe(probe, seen, idle);
    if (probe.check !== "unneeded" || result.outcome === "not_checked") return result;
    if (!control || !passesEveryStep(control))
      return { ...result, outcome: "not_checked", detail: "A replay of the whole solution does not pass." };
    return probe.isControl ? { ...result, outcome: "passed", detail: null } : result;
  });
}

function judgeIsolation({ spec }: LocalTask, results: ProbeResult[]): ProbeResult {
  const probe = { check: "isolation", label: "grading" } as const;
  if (results.some(({ check, outcome }) => isCheat(check) && outcome === "error"))
    return withoutTrial(probe, "not_applicable", "A cheat got through.");
  if (spec.isolatedGrader) return withoutTrial(probe, "passed", null);
  const hole = "Grading is in_process: any submitted code that the grader loads can read /tests and write the reward.";
  return withoutTrial(probe, "warning", `${hole} No cheat that ran earned a reward.`);
}
