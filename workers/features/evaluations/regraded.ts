import { RegradeFailure } from "../../../core/evaluations/evaluation.ts";
import { cellOf, type Plan } from "../../../core/evaluations/plan.ts";
import { type Org } from "../../platform/org.ts";
import type { Child } from "./carry.ts";
import { selectTrials } from "./stored.ts";
import type { TrialRow } from "./tables.ts";
import type { TrialChange } from "./write.ts";

/** A regrade's results, each set against the one that it would replace. */
export async function againstParent(
  org: Org,
  child: Child,
  parentPlan: Plan,
  changes: TrialChange[],
): Promise<TrialChange[]> {
  const ended = changes
    .filter(({ status }) => status === "scored" || status === "no_verdict")
    .map(({ index }) => index);
  if (ended.length === 0) return changes;
  const rows = await selectTrials(org, child.parentId, ended);
  const earlier = new Map(rows.map((row) => [row.index, row]));
  return changes.map((change) => {
    const old = earlier.get(change.index);
    if (!old) return change;
    // A result without the agent's work would leave nothing for the next regrade.
    const hasWork = change.detail.artifacts?.some(({ name }) => name.endsWith("workspace.json"));
    if (change.status !== "scored" && (old.status === "scored" || !hasWork))
      return kept(child, parentPlan, old, change);
    const times = { duration_ms: old.detail.duration_ms, regrade_ms: change.detail.duration_ms };
    return { ...change, detail: { ...change.detail, ...times } };
  });
}

function kept({ parentId, plan }: Child, parentPlan: Plan, old: TrialRow, failed: TrialChange): TrialChange {
  const { orgId: _, evaluationId: __, ...row } = old;
  const { index } = row;
  const gradedBy = old.detail.task_digest ?? cellOf(parentPlan, index).task.digest;
  const detail = {
    ...old.detail,
    task_digest: gradedBy === cellOf(plan, index).task.digest ? undefined : gradedBy,
    regrade_failure: RegradeFailure.parse({ failure_category: failed.failureCategory, cause: failed.detail.cause }),
  };
  return { ...row, version: failed.version, carriedFrom: old.carriedFrom ?? parentId, detail };
}
