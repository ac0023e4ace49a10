import type { BatchItem } from "drizzle-orm/batch";
import { bundleOf } from "../../../core/agents/spec.ts";
import { differingFields } from "../../../core/assignments/compare.ts";
import { accessOf, isAgentArtifact, type TrialInput } from "../../../core/evaluations/job.ts";
import { cellOf, gradesOnly, type Plan } from "../../../core/evaluations/plan.ts";
import { artifactsOf } from "../../../core/signing/statements.ts";
import { labelsOf } from "../../../core/trials/labels.ts";
import { NO_USAGE, TrialRecord, Usage } from "../../../core/trials/record.ts";
import { graderRewardOf } from "../../../core/trials/verdict.ts";
import { registered } from "../../platform/feature.ts";
import type { Org } from "../../platform/org.ts";
import { countersign } from "../../platform/queue/countersign.ts";
import type { JobEvent, JobKind } from "../../platform/queue/events.ts";
import { loadResult } from "../../platform/queue/results.ts";
import { announceProgress } from "./announce.ts";
import { carryRest, countKeptScores } from "./carry.ts";
import { findEvaluation } from "./read.ts";
import { againstParent } from "./regraded.ts";
import { selectTrials } from "./stored.ts";
import type { EvaluationRow } from "./tables.ts";
import { advance, countEnded, recount, type TrialChange, upsertTrials } from "./write.ts";

declare module "../../platform/feature.ts" {
  interface Feature {
    /** Once some results of an evaluation are stored. It runs in the Queue's outbox, and so must not wait for that. */
    afterTrialsEnd?: (org: Org, plan: Plan, indexes: number[]) => Promise<void>;
    /** A statement for the transaction that ends an evaluation. It may be run again. */
    atEvaluationEnd?: (org: Org, evaluationId: string, finishedAt: number) => BatchItem<"sqlite">;
    /** Once that transaction is stored. It may be called again. */
    afterEvaluationEnd?: (org: Org, evaluationId: string) => Promise<void>;
  }
}

type Fixed = Pick<EvaluationRow, "plan" | "parentId">;

/** A plan never changes, and every lease and result of its evaluation needs it. */
const recent = new Map<string, Fixed>();

async function fixedPartOf(org: Org, id: string): Promise<Fixed> {
  const key = `${org.id}/${id}`;
  const fixed = recent.get(key) ?? (await findEvaluation(org, id));
  if (recent.size >= 16 && !recent.has(key)) recent.clear();
  recent.set(key, fixed);
  return fixed;
}

/** Trials and regrades, as jobs. */
export const trialJobs: JobKind = {
  async inputOf(org, owner, index) {
    const { plan, parentId } = await fixedPartOf(org, owner);
    const { task, repeat, seed } = cellOf(plan, index);
    const { name, digest, archive, source } = task;
    const input: TrialInput = {
      org: org.id,
      ...labelsOf(plan),
      ...(plan.experiment && { experiment_id: plan.experiment.id }),
      task: { name, digest, archive, ...(source && { source }) },
      agent: plan.agent,
      host_image: plan.host_image,
      network: plan.network ?? "task",
      repeat,
      seed,
      ...plan.model_settings,
    };
    if (!gradesOnly(plan) || parentId === null) {
      return { input, reads: [archive, bundleOf(plan.agent) ?? []].flat(), inline: {}, ...accessOf(input) };
    }

    const [parent] = await selectTrials(org, parentId, [index]);
    const { steps = [], artifacts: all = [], agent_version = null, agent_setup } = parent?.detail ?? {};
    const artifacts = all.filter((artifact) => isAgentArtifact(artifact.name));
    const wanted = new Set(artifacts.map((artifact) => artifact.digest));
    const stored = parent?.location ? (await loadResult(org, parent.location)).inline : {};
    return {
      input: {
        ...input,
        stored: {
          steps,
          artifacts,
          agent_version,
          ...(agent_setup && { agent_setup }),
          usage: Usage.parse({ ...NO_USAGE, ...parent?.detail }),
        },
      },
      reads: [archive, ...[...wanted].filter((each) => !(each in stored))],
      inline: Object.fromEntries(Object.entries(stored).filter(([each]) => wanted.has(each))),
    };
  },

  async refuse(org, { predicate }) {
    const record = TrialRecord.safeParse(predicate.record).data;
    if (!record) return "It does not hold a trial's record.";
    const { plan } = await fixedPartOf(org, predicate.job.owner);
    const { name, digest, source } = cellOf(plan, predicate.job.index).task;
    const fields = differingFields(
      { task: record.task, agent: record.agent, ...labelsOf(record) },
      // A runner of an earlier release repeats no source.
      { task: { name, digest, ...(record.task.source && source && { source }) }, agent: plan.agent, ...labelsOf(plan) },
    );
    return fields.length > 0 ? `It is about another ${fields.join(", ")}.` : null;
  },

  spendingOf({ predicate }) {
    const { usage, steps, verdict } = TrialRecord.parse(predicate.record);
    const ran_out =
      verdict.failure_category === "run_budget_spent" || steps.some(({ agent }) => agent?.limits_hit.includes("cost"));
    return { amount: usage.model_calls === 0 ? 0 : usage.cost_usd, ran_out };
  },

  async record(org, owner, events) {
    const { plan, parentId } = await fixedPartOf(org, owner);
    const child = parentId === null ? null : { id: owner, parentId, plan };
    const latest = new Map(events.flatMap((event) => (event.type === "closed" ? [] : [[event.index, event] as const])));
    let changes = await Promise.all([...latest.values()].map((event) => toChange(org, event)));
    if (child && gradesOnly(plan))
      changes = await againstParent(org, child, (await fixedPartOf(org, child.parentId)).plan, changes);
    const finished = changes.filter(({ status }) => status === "scored" || status === "no_verdict");
    const end = events.find((event) => event.type === "closed");
    const status = end ? (end.cancelReason ? "cancelled" : "completed") : "running";
    if (child && end?.cancelReason) {
      // Its own last results first, so that only trials which have none keep their old ones.
      for (const upsert of upsertTrials(org, owner, changes)) await upsert;
      await carryRest(org, child, end.version);
    }
    // One transaction, so the evaluation reads as finished only with all its trials there.
    await org.db.batch([
      advance(org, owner, { status, finishedAt: end?.at ?? null, cancelReason: end?.cancelReason ?? null }),
      ...(finished.length > 0 && !end ? [countEnded(org, owner, plan, finished)] : []),
      ...upsertTrials(org, owner, changes),
      ...(end
        ? [recount(org, owner, plan), ...registered("atEvaluationEnd").map((make) => make(org, owner, end.at))]
        : []),
      ...(end && child ? [countKeptScores(org, owner)] : []),
    ]);
    await announceProgress(org, {
      id: owner,
      plan,
      events,
      finished: finished.filter(({ carriedFrom }) => !carriedFrom),
    });
    if (finished.length > 0)
      for (const tell of registered("afterTrialsEnd"))
        await tell(
          org,
          plan,
          finished.map(({ index }) => index),
        );
    if (end) for (const tell of registered("afterEvaluationEnd")) await tell(org, owner);
  },
};

async function toChange(org: Org, event: Exclude<JobEvent, { type: "closed" }>): Promise<TrialChange> {
  const row = { index: event.index, version: event.version };
  if (event.type === "leased") return { ...row, status: "running", detail: { attempt: event.attempt } };
  if (event.type === "requeued") return { ...row, status: "queued", detail: {} };
  if (event.type === "lost") {
    const cause = `No runner reported a result in ${event.attempts} attempts. ${event.cause ?? "See the runner's log."}`;
    return { ...row, status: "no_verdict", failureCategory: "runner_lost", detail: { cause } };
  }
  const { statement, location } = event.result;
  const { attempt, duration_ms, record } = statement.predicate;
  const { verdict, usage, isolation, steps, agent_digest, agent_version, agent_setup } = TrialRecord.parse(record);
  const { status, reward, failure_category: failureCategory, stages, cause } = verdict;
  return {
    ...row,
    status,
    reward,
    failureCategory,
    detail: {
      grader_reward: graderRewardOf(verdict),
      stages,
      cause,
      ...usage,
      agent_digest,
      agent_version,
      ...(agent_setup && { agent_setup }),
      attempt,
      duration_ms,
      isolation,
      steps,
      artifacts: artifactsOf(statement),
    },
    location,
    countersignature: await countersign(org, event.result, event.at),
  };
}
