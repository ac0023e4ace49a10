import { desc, eq, inArray, isNull, lt, sql } from "drizzle-orm";
import { type Evaluation, type EvaluationListing, isFinished } from "../../../core/evaluations/evaluation.ts";
import { gradesOnly, summarize, type Tally } from "../../../core/evaluations/plan.ts";
import { PRIVATE_POOL_PREFIX } from "../../../core/jobs/protocol.ts";
import { countThatFit, type Page, type PageQuery, toPage } from "../../../core/pages.ts";
import { Problem } from "../../../core/problems.ts";
import { labelsOf } from "../../../core/trials/labels.ts";
import { among, type Org } from "../../platform/org.ts";
import { projects } from "../projects/tables.ts";
import {
  type EvaluationRow,
  evaluations,
  expiries,
  isInLine,
  lineIdOf,
  unarchivedTallies as tallies,
} from "./tables.ts";

export const isActive = inArray(evaluations.status, ["queued", "running"]);

function withProject(org: Org) {
  return org.db
    .select({ row: evaluations, project: projects.slug })
    .from(evaluations)
    .innerJoin(projects, eq(projects.id, evaluations.projectId));
}

export async function findEvaluation(org: Org, id: string): Promise<EvaluationRow & { project: string }> {
  const found = await withProject(org)
    .where(org.owns(evaluations, eq(evaluations.id, id)))
    .get();
  if (!found) throw new Problem("not_found", `There is no evaluation ${id}. \`assay results\` lists them.`);
  return { ...found.row, project: found.project };
}

export async function getEvaluation(org: Org, id: string): Promise<Evaluation> {
  // The row is read first: once it says that the evaluation has finished, the tallies are whole.
  const row = await findEvaluation(org, id);
  return toEvaluation(row, await readTallies(org, [id]));
}

interface Filters extends Partial<Pick<Evaluation, "status" | "kind">> {
  /** Any evaluation of the line. */
  line?: string;
  current?: boolean;
  tag?: string;
}

export async function listEvaluations(
  org: Org,
  { cursor, limit: asked, status, kind, line, current, tag }: PageQuery & Filters,
): Promise<Page<EvaluationListing>> {
  const chosen = org.owns(
    evaluations,
    cursor ? lt(evaluations.id, cursor) : undefined,
    status && eq(evaluations.status, status),
    kind && eq(evaluations.kind, kind),
    line === undefined ? undefined : isInLine(lineIdOf(line)),
    current ? isNull(evaluations.supersededBy) : undefined,
    tag === undefined ? undefined : sql`${tag} in (select value from json_each(${evaluations.plan}, '$.tags'))`,
  );
  const sizes = await org.db
    .select({ size: sql<number>`coalesce(${evaluations.planBytes}, octet_length(${evaluations.plan}))` })
    .from(evaluations)
    .where(chosen)
    .orderBy(desc(evaluations.id))
    .limit(asked);
  const limit = Math.max(countThatFit(sizes.map(({ size }) => size)), 1);
  const rows = await withProject(org)
    .where(chosen)
    .orderBy(desc(evaluations.id))
    .limit(limit + 1);
  const ids = rows.map(({ row }) => row.id);
  const counted = await readTallies(org, ids);
  const listings = rows.map(({ row, project }) => {
    const { tasks, left_out: _, ...listing } = toEvaluation({ ...row, project }, counted);
    return { ...listing, task_count: tasks.length };
  });
  return toPage(listings, limit, ({ id }) => id);
}

export async function requireArtifacts(org: Org, evaluationId: string): Promise<void> {
  const isIts = org.owns(expiries, eq(expiries.evaluationId, evaluationId));
  const expiry = await org.db.select().from(expiries).where(isIts).get();
  if (!expiry) return;
  const day = new Date(expiry.expiredAt).toISOString().slice(0, 10);
  throw new Problem(
    "gone",
    `The artifacts of ${evaluationId} expired on ${day}, under the org's retention. Its scores and signed results remain: assay results ${evaluationId}`,
  );
}

export async function countActive(org: Org): Promise<number> {
  return await org.count(evaluations, isActive);
}

/** By `ID/POSITION`. With `positions`, at least those. */
export async function readTallies(org: Org, ids: string[], positions?: number[]): Promise<Map<string, Tally>> {
  const [rows, archived] = await org.db.batch([
    org.select(tallies, among(tallies.evaluationId, ids), positions && among(tallies.position, positions)),
    org.db
      .select({ id: evaluations.id, each: evaluations.archivedTallies })
      .from(evaluations)
      .where(org.owns(evaluations, among(evaluations.id, ids), sql`archived_tallies is not null`)),
  ]);
  const counted = new Map<string, Tally>(rows.map((row) => [`${row.evaluationId}/${row.position}`, row]));
  for (const { id, each } of archived)
    for (const [position, scored, noVerdict, rewardSum] of each ?? [])
      counted.set(`${id}/${position}`, { scored, noVerdict, rewardSum });
  return counted;
}

/** Whoever knew the name of a private pool could send jobs to the runner that holds its caller's keys. */
export function publicPool(pool: string): string {
  return pool.startsWith(PRIVATE_POOL_PREFIX) ? "private" : pool;
}

export function toEvaluation(row: EvaluationRow & { project: string }, counted: Map<string, Tally>): Evaluation {
  const { id, project, status, plan } = row;
  const { agent, repeats, concurrency, host_image, pool, seed, max_cost_usd, model_settings } = plan;
  const tallyAt = (position: number) => counted.get(`${id}/${position}`) ?? { scored: 0, noVerdict: 0, rewardSum: 0 };
  const summaryOf = (positions: number[]) => summarize(positions.map(tallyAt), repeats, isFinished(row));
  return {
    id,
    ...labelsOf(plan),
    ...(plan.experiment && { experiment: { id: plan.experiment.id, label: plan.experiment.label } }),
    ...(plan.imported && { imported: plan.imported }),
    project,
    status,
    cancel_reason: row.cancelReason,
    kind: row.kind,
    parent_id: row.parentId,
    line_id: row.lineId ?? id,
    current_id: row.supersededBy ?? id,
    grades_only: gradesOnly(plan),
    kept_scores: row.keptScores,
    agent,
    repeats,
    concurrency,
    host_image,
    network: plan.network ?? "task",
    pool: publicPool(pool),
    seed,
    max_cost_usd,
    model_settings,
    created_at: new Date(row.createdAt).toISOString(),
    finished_at: row.finishedAt === null ? null : new Date(row.finishedAt).toISOString(),
    summary: summaryOf([...plan.tasks.keys()]),
    ...(plan.left_out && { left_out: plan.left_out }),
    tasks: plan.tasks.map(({ archive: _, ...task }, position) => ({ ...task, summary: summaryOf([position]) })),
  };
}
