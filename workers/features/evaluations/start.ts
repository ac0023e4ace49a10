import { gradesOnly, plannedTrials } from "../../../core/evaluations/plan.ts";
import { PRIVATE_POOL_PREFIX } from "../../../core/jobs/protocol.ts";
import { LIMITS } from "../../../core/limits.ts";
import type { RequestKind } from "../../platform/idempotency/kinds.ts";
import type { Org } from "../../platform/org.ts";
import { newBudget } from "../../platform/queue/budget.ts";
import { queueOf } from "../../platform/queue/object.ts";
import type { Ranges } from "../../platform/queue/ranges.ts";
import type { Batch } from "../../platform/queue/scheduling.ts";
import { carrySettled, pendingOf } from "./carry.ts";
import { draftEvaluation, type EvaluationRequest } from "./draft.ts";
import { lendTo } from "./lend.ts";
import { extendLine } from "./line.ts";
import { inRunningOrder } from "./order.ts";
import { type Draft, evaluations } from "./tables.ts";
import { recount } from "./write.ts";

export function batchOf({ id, plan }: Pick<Draft, "id" | "plan">, pending: Ranges): Batch {
  const kind = gradesOnly(plan) ? "regrade" : "trial";
  const total = kind === "trial" ? plan.max_cost_usd : null;
  return {
    owner: id,
    kind,
    priority: "bulk",
    needs: [`job:${kind}`],
    prefers: plan.needs_images ? ["images"] : [],
    concurrency: plan.concurrency,
    maxAttempts: LIMITS.attempts,
    pending,
    budget: total === null ? undefined : newBudget(total, plan.model_settings.max_trial_cost_usd ?? null),
  };
}

export async function store(org: Org, draft: Draft): Promise<void> {
  const { id, parentId, plan } = draft;
  if (parentId === null) {
    await org.db
      .insert(evaluations)
      .values({ ...draft, orgId: org.id, status: "queued" })
      .onConflictDoNothing();
    return;
  }
  await extendLine(org, draft, parentId);
  await lendTo(org, { id, parentId, plan });
  await carrySettled(org, { id, parentId, plan });
  await recount(org, id, plan);
}

/** They must all be for one pool. In a `group` they run in step, and share their concurrency and their budget. */
export async function enqueue(org: Org, drafts: Draft[], group?: string): Promise<void> {
  const batches: Batch[] = [];
  for (const { id, parentId, plan } of drafts) {
    const pending: Ranges =
      parentId === null ? [[0, plannedTrials(plan)]] : await pendingOf(org, { id, parentId, plan });
    const batch = batchOf({ id, plan }, await inRunningOrder(org, plan, pending));
    batches.push(group === undefined || gradesOnly(plan) ? batch : { ...batch, group });
  }
  const pool = drafts[0]?.plan.pool;
  if (pool) await queueOf(org, pool).add(org.id, batches, { hasOwnRunner: pool.startsWith(PRIVATE_POOL_PREFIX) });
}

/** Its answer is the evaluation's id. */
export const evaluationRequest: RequestKind<EvaluationRequest, Draft, string> = {
  name: "evaluation",
  draft: draftEvaluation,
  steps: (org, { draft }) => [
    ["store", () => store(org, draft)],
    ["enqueue", () => enqueue(org, [draft])],
  ],
  answer: ({ draft }) => draft.id,
};
