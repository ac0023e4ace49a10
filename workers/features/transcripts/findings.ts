import { count, eq, gte, ne, sql } from "drizzle-orm";
import { trialId } from "../../../core/evaluations/evaluation.ts";
import { cellOf } from "../../../core/evaluations/plan.ts";
import { FindingKind, type FindingsPage, type FindingsQuery } from "../../../core/findings/finding.ts";
import { toPage } from "../../../core/pages.ts";
import { among, type Org } from "../../platform/org.ts";
import { findEvaluation } from "../evaluations/read.ts";
import { outline, outlinesOf } from "../evaluations/stored.ts";
import type { EvaluationRow } from "../evaluations/tables.ts";
import { startOf } from "../evaluations/trials.ts";
import { catchUp } from "./read.ts";
import { findings, RULES } from "./tables.ts";

async function summarize(org: Org, id: string): Promise<Pick<FindingsPage, "flagged_trials" | "kinds" | "judges">> {
  const isIts = org.owns(findings, eq(findings.evaluationId, id));
  const [flagged, kinds, judges] = await Promise.all([
    org.db.get<{ trials: number }>(
      sql`select count(distinct idx) as trials from ${findings} where ${isIts} and found != '[]'`,
    ),
    org.db.all<FindingsPage["kinds"][number]>(
      sql`select kind, count(*) as trials, sum(only_judged) as model_labelled from (
        select value ->> 'kind' as kind, min(judge != ${RULES}) as only_judged from ${findings}, json_each(found)
        where ${isIts} group by 1, idx) group by kind`,
    ),
    org.db
      .select({ model: findings.judge, trials: count() })
      .from(findings)
      .where(org.owns(findings, eq(findings.evaluationId, id), ne(findings.judge, RULES)))
      .groupBy(findings.judge),
  ]);
  return {
    flagged_trials: flagged.trials,
    kinds: FindingKind.options.map(
      (kind) => kinds.find((each) => each.kind === kind) ?? { kind, trials: 0, model_labelled: 0 },
    ),
    judges,
  };
}

async function readPage(org: Org, { id, plan }: EvaluationRow, { cursor, limit, kind }: FindingsQuery) {
  const isIts = eq(findings.evaluationId, id);
  const isWanted = kind
    ? sql`exists (select 1 from json_each(${findings.found}) where value ->> 'kind' = ${kind})`
    : sql`${findings.found} != '[]'`;
  const flagged = await org.db
    .selectDistinct({ index: findings.index })
    .from(findings)
    .where(org.owns(findings, isIts, gte(findings.index, startOf(cursor)), isWanted))
    .orderBy(findings.index)
    .limit(limit + 1);
  const { items: indexes, next_cursor } = toPage(
    flagged.map(({ index }) => index),
    limit,
    (index) => String(index + 1),
  );
  const [rows, verdicts] = await org.db.batch([
    org.select(findings, isIts, among(findings.index, indexes)).orderBy(findings.judge),
    org.db
      .select({ index: outline.index, reward: outline.reward, failure_category: outline.failureCategory })
      .from(outlinesOf(org, id, indexes))
      .orderBy(outline.index),
  ]);
  const items = verdicts.map(({ index, ...verdict }) => ({
    trial_id: trialId(id, index),
    task: cellOf(plan, index).task.name,
    ...verdict,
    ...(plan.imported && { unsigned: true }),
    findings: rows.flatMap((row) => (row.index === index ? row.found : [])),
  }));
  return { items, next_cursor };
}

export async function listFindings(org: Org, id: string, query: FindingsQuery): Promise<FindingsPage> {
  const evaluation = await findEvaluation(org, id);
  const waiting = { items: [], next_cursor: String(startOf(query.cursor)) };
  const { coverage } = await catchUp(org, evaluation);
  const [summary, page] = await Promise.all([
    summarize(org, id),
    coverage.unread_trials > 0 ? waiting : readPage(org, evaluation, query),
  ]);
  return { ...coverage, ...summary, ...page };
}
