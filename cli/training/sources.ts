import { didYouMean } from "../../core/encoding/spelling.ts";
import { type Evaluation, isFinished, Trial } from "../../core/evaluations/evaluation.ts";
import { LIMITS } from "../../core/limits.ts";
import { Problem } from "../../core/problems.ts";
import { isBuiltIn, Suite } from "../../core/suites/suite.ts";
import { type TaskFacts, TaskVersion } from "../../core/tasks/version.ts";
import { catalog } from "../../sandbox-runner/engine/task-files/catalog.ts";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import type { Client } from "../client/client.ts";
import { evaluationId } from "../connection/connect.ts";
import { readPin } from "../tasks/suites.ts";
import { badInput } from "../terminal/exit.ts";
import { TRAINING_LIMITS } from "./limits.ts";
import type { HeldOutTask } from "./manifest.ts";
import { type Candidate, candidateOf, heldOutAmong } from "./select.ts";

export async function readEvaluations(client: Client, references: readonly string[]): Promise<Evaluation[]> {
  if (references.length > TRAINING_LIMITS.evaluations) {
    throw new Problem("too_large", `Name at most ${TRAINING_LIMITS.evaluations} evaluations at once.`);
  }
  const found = new Map<string, Evaluation>();
  for (const reference of references) {
    const evaluation = await client.evaluation(await evaluationId(client, reference));
    if (!isFinished(evaluation))
      throw new Problem("not_finished", `${evaluation.id} is still running. Wait for it, or cancel it.`);
    found.set(evaluation.id, evaluation);
  }
  const planned = [...found.values()].reduce((sum, { summary }) => sum + summary.planned, 0);
  if (planned > TRAINING_LIMITS.trials) {
    throw new Problem("too_large", `These have ${planned} trials. Export at most ${TRAINING_LIMITS.trials} at once.`);
  }
  return [...found.values()];
}

export async function readCandidates(client: Client, evaluations: readonly Evaluation[]): Promise<Candidate[]> {
  const candidates: Candidate[] = [];
  for (const evaluation of evaluations) {
    const path = `/evaluations/${encodeURIComponent(evaluation.id)}/results`;
    for await (const trial of client.all(Trial, path, LIMITS.pageSize)) candidates.push(candidateOf(evaluation, trial));
  }
  return candidates;
}

async function tasksOfSuite(client: Client, name: string, inProject: string): Promise<string[]> {
  // A built-in suite is stored only once it has been run.
  if (isBuiltIn(name)) return Object.keys(readPin(name).tasks);
  try {
    const { tasks } = await client.connection.json(Suite, `/suites/${encodeURIComponent(name)}${inProject}`);
    return tasks.map((task) => task.name);
  } catch (error) {
    // A task's name need not be a valid name for a suite.
    if (error instanceof Problem && (error.code === "not_found" || error.code === "invalid_request")) return [];
    throw error;
  }
}

/** `references` are the names given with --held-out. They are looked up in the evaluations' projects. */
export async function readHeldOut(
  client: Client,
  evaluations: readonly Evaluation[],
  references: readonly string[],
): Promise<HeldOutTask[]> {
  const projects = new Map<string, TaskVersion[]>();
  for (const project of new Set(evaluations.map((each) => `?project=${encodeURIComponent(each.project)}`))) {
    const latest: TaskVersion[] = [];
    for await (const task of client.all(TaskVersion, `/tasks${project}`, LIMITS.pageSize)) latest.push(task);
    projects.set(project, latest);
  }

  const known = [...[...projects.values()].flat().map(({ name }) => name), ...catalog().keys()];
  const named = new Set<string>();
  for (const reference of references.map((each) => each.normalize("NFC"))) {
    const names = known.includes(reference) ? [reference] : [];
    for (const project of projects.keys()) names.push(...(await tasksOfSuite(client, reference, project)));
    if (names.length === 0)
      throw badInput(`--held-out: there is no task or suite "${reference}".${didYouMean(reference, known)}`);
    for (const name of names) named.add(name);
  }

  const used = new Set(evaluations.flatMap(({ tasks }) => tasks.map(({ name }) => name)));
  // A catalog task may never have been stored, and a copy of it must still be known for one.
  const own = await loadTasks([...catalog()].flatMap(([key, folder]) => (named.has(key) ? folder : [])));
  const versions: (TaskFacts & { name: string })[] = own.map(({ name, facts }) => ({ name, ...facts }));
  for (const [project, latest] of projects) {
    for (const { name } of latest.filter((task) => task.held_out || used.has(task.name) || named.has(task.name))) {
      const path = `/tasks/${encodeURIComponent(name)}/versions${project}`;
      for await (const version of client.all(TaskVersion, path, LIMITS.pageSize)) versions.push(version);
    }
  }
  return heldOutAmong(versions, named);
}
