// The order in which an evaluation's trials are handed out. Their numbers, seeds and ids do not depend on it.
import { and, desc, eq, isNotNull, sql } from "drizzle-orm";
import { modelOf } from "../../../core/agents/spec.ts";
import { cellOf, gradesOnly, type Plan } from "../../../core/evaluations/plan.ts";
import { mean } from "../../../core/statistics/intervals.ts";
import { among, type Org } from "../../platform/org.ts";
import { byBlocks, type Ranges } from "../../platform/queue/ranges.ts";
import { taskVersions } from "../tasks/tables.ts";
import { outline, outlinesOf } from "./stored.ts";
import { evaluations } from "./tables.ts";

/** How much of the past is read: the org's latest evaluations, and the first trials of each of their tasks. */
const PAST = { evaluations: 20, trials: 5 };

/** The arms of an experiment all take its order. */
export async function inRunningOrder(org: Org, plan: Plan, pending: Ranges): Promise<Ranges> {
  return plan.experiment
    ? byBlocks(pending, plan.repeats, plan.experiment.order)
    : await longestFirst(org, plan, pending);
}

/** So that a run does not end with one long trial and idle cores. A task that nothing is known of may be the longest. */
async function longestFirst(org: Org, plan: Plan, pending: Ranges): Promise<Ranges> {
  if (plan.tasks.length === 1 || plan.concurrency === 1 || gradesOnly(plan)) return pending;
  const [past, declared] = await Promise.all([pastDurations(org, plan), declaredTimeouts(org, plan)]);
  const lengths = plan.tasks.map(({ digest }) => past.get(digest) ?? declared.get(digest) ?? Number.MAX_VALUE);
  const order = [...lengths.keys()].sort((a, b) => (lengths[b] ?? 0) - (lengths[a] ?? 0));
  return byBlocks(pending, plan.repeats, order);
}

/** In milliseconds, by digest. Those of the same agent and model count, or failing that those of any that did work. */
async function pastDurations(org: Org, { tasks, agent }: Plan): Promise<Map<string, number>> {
  const latest = await org.db
    .select({ id: evaluations.id, plan: evaluations.plan })
    .from(evaluations)
    .where(org.owns(evaluations, eq(evaluations.status, "completed")))
    .orderBy(desc(evaluations.id))
    .limit(PAST.evaluations);
  const digests = new Set(tasks.map(({ digest }) => digest));
  const worked = latest.filter(({ plan }) => plan.agent.name !== "nop" || agent.name === "nop");
  const found = await Promise.all(
    worked.map(async ({ id, plan }) => {
      const isSame = plan.agent.name === agent.name && modelOf(plan.agent) === modelOf(agent);
      return (await firstDurations(org, id, plan, digests)).map((trial) => ({ ...trial, isSame }));
    }),
  );
  return new Map(
    [...Map.groupBy(found.flat(), ({ digest }) => digest)].map(([digest, all]) => {
      const same = all.filter(({ isSame }) => isSame);
      return [digest, mean((same.length > 0 ? same : all).map(({ ms }) => ms))];
    }),
  );
}

/** Of the first trials of each task that is one of `digests`. */
async function firstDurations(org: Org, id: string, plan: Plan, digests: ReadonlySet<string>) {
  const length = Math.min(plan.repeats, PAST.trials);
  const indexes = plan.tasks.flatMap(({ digest }, position) =>
    digests.has(digest) ? Array.from({ length }, (_, at) => position * plan.repeats + at) : [],
  );
  if (indexes.length === 0) return [];
  const rows = await org.db
    .select({ index: outline.index, ms: outline.durationMs })
    .from(outlinesOf(org, id, indexes))
    .where(and(eq(outline.status, "scored"), isNotNull(outline.durationMs)));
  return rows.map(({ index, ms }) => ({ digest: cellOf(plan, index).task.digest, ms: ms ?? 0 }));
}

/** In milliseconds, by digest. A version that an earlier release stored has none until it is pushed again. */
async function declaredTimeouts(org: Org, { tasks }: Plan): Promise<Map<string, number | null>> {
  const ids = tasks.map(({ version_id }) => version_id);
  const rows = await org.db
    .select({ digest: taskVersions.digest, ms: sql<number | null>`1000 * (${taskVersions.facts} ->> 'timeout_sec')` })
    .from(taskVersions)
    .where(org.owns(taskVersions, among(taskVersions.id, ids)));
  return new Map(rows.map(({ digest, ms }) => [digest, ms]));
}
