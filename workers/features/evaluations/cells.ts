import { and, eq, gte, lt, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { type Trial, trialId } from "../../../core/evaluations/evaluation.ts";
import { cellOf, plannedTrials } from "../../../core/evaluations/plan.ts";
import { type Page, type PageQuery, toPage } from "../../../core/pages.ts";
import { among, type Org } from "../../platform/org.ts";
import { outline, outlinesOf, selectParts } from "./stored.ts";
import { type EvaluationRow, FULL_REWARD } from "./tables.ts";
import { startOf, statusOf } from "./trials.ts";

/** As much of a trial as a square in a grid shows. */
export type Cell = Pick<Trial, "id" | "index" | "task" | "repeat" | "status" | "reward" | "failure_category">;

export const Outcome = z.enum(["passed", "failed", "no_verdict", "running"]);
export type Outcome = z.infer<typeof Outcome>;

export const HAS_OUTCOME: Record<Outcome, SQL> = {
  passed: gte(outline.reward, FULL_REWARD),
  failed: lt(outline.reward, FULL_REWARD),
  no_verdict: eq(outline.status, "no_verdict"),
  running: eq(outline.status, "running"),
};
const COLUMNS = {
  index: outline.index,
  status: outline.status,
  reward: outline.reward,
  failure_category: outline.failureCategory,
};

type Stored = Pick<Cell, "status" | "reward" | "failure_category">;

function toCell(evaluation: EvaluationRow, index: number, row?: Stored): Cell {
  const { task, repeat } = cellOf(evaluation.plan, index);
  const { reward = null, failure_category = null } = row ?? {};
  const status = statusOf(evaluation, row?.status);
  return { id: trialId(evaluation.id, index), index, task: task.name, repeat, status, reward, failure_category };
}

/** For each of the tasks at `positions`, up to `count` repeats from `first`, which counts from 0. */
export async function readCells(
  org: Org,
  evaluation: EvaluationRow,
  positions: number[],
  first: number,
  count: number,
): Promise<Cell[][]> {
  const { repeats } = evaluation.plan;
  const length = Math.max(Math.min(count, repeats - first), 0);
  const indexes = positions.map((position) => Array.from({ length }, (_, at) => position * repeats + first + at));
  const rows = await org.db.select(COLUMNS).from(outlinesOf(org, evaluation.id, indexes.flat()));
  const stored = new Map(rows.map((row) => [row.index, row]));
  return indexes.map((line) => line.map((index) => toCell(evaluation, index, stored.get(index))));
}

type CellQuery = PageQuery & { positions: number[]; outcome?: Outcome; category?: string };

/** The trials that have started and that match, in order. */
export async function findCells(
  org: Org,
  evaluation: EvaluationRow,
  { positions, outcome, category, cursor, limit }: CellQuery,
): Promise<Page<Cell & Pick<Trial, "cause">>> {
  const { id, plan } = evaluation;
  const rows = await org.db
    .select(COLUMNS)
    .from(outlinesOf(org, id, { first: startOf(cursor), last: plannedTrials(plan) }))
    .where(
      and(
        among(sql`cast(${outline.index} / ${plan.repeats} as integer)`, positions),
        outcome && HAS_OUTCOME[outcome],
        category ? eq(outline.failureCategory, category) : undefined,
      ),
    )
    .orderBy(outline.index)
    .limit(limit + 1);
  const page = toPage(rows, limit, ({ index }) => String(index + 1));
  const indexes = page.items.map(({ index }) => index);
  const parts = await selectParts(org, id, indexes, ["cause"]);
  const causes = new Map(parts.map(({ index, detail }) => [index, detail.cause]));
  const items = page.items.map((row) => ({
    ...toCell(evaluation, row.index, row),
    cause: causes.get(row.index) ?? null,
  }));
  return { ...page, items };
}
