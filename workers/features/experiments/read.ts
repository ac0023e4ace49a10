import { desc, eq, lt, sql } from "drizzle-orm";
import { isFinished } from "../../../core/evaluations/evaluation.ts";
import { EMPTY_TALLY, type TaskTally } from "../../../core/evaluations/statistics.ts";
import {
  type Experiment,
  type ExperimentListing,
  type ExperimentReport,
  letterOf,
} from "../../../core/experiments/experiment.ts";
import { type Page, type PageQuery, toPage } from "../../../core/pages.ts";
import { Problem } from "../../../core/problems.ts";
import { labelsOf } from "../../../core/trials/labels.ts";
import { among, type Org } from "../../platform/org.ts";
import { readTallies, toEvaluation } from "../evaluations/read.ts";
import { type EvaluationRow, evaluations } from "../evaluations/tables.ts";
import { projects } from "../projects/tables.ts";
import { readTaskTallies } from "../reports/tallies.ts";
import { analyse } from "./analysis.ts";
import { type ExperimentRow, experiments } from "./tables.ts";

type Found = ExperimentRow & { project: string };

function withProject(org: Org) {
  return org.db
    .select({ row: experiments, project: projects.slug })
    .from(experiments)
    .innerJoin(projects, eq(projects.id, experiments.projectId));
}

export async function findExperiment(org: Org, id: string): Promise<Found> {
  const found = await withProject(org)
    .where(org.owns(experiments, eq(experiments.id, id)))
    .get();
  if (!found)
    throw new Problem("not_found", `There is no experiment ${id}. \`assay results --experiments\` lists them.`);
  return { ...found.row, project: found.project };
}

/** The evaluations that hold these experiments' current results. */
function isArmOf(org: Org, rows: ExperimentRow[]) {
  const lines = rows.flatMap(({ design }) => design.arms.map(({ line_id }) => line_id));
  const current = sql`select coalesce(first.superseded_by, first.id) from evaluations as first where ${among(sql`first.id`, lines)}`;
  return org.owns(evaluations, sql`${evaluations.id} in (${current})`);
}

function inOrder<Row extends Pick<EvaluationRow, "id" | "lineId">>({ design }: ExperimentRow, rows: Row[]): Row[] {
  return design.arms.flatMap(({ line_id }) => rows.find(({ id, lineId }) => (lineId ?? id) === line_id) ?? []);
}

export async function readArms(org: Org, row: ExperimentRow): Promise<EvaluationRow[]> {
  return inOrder(
    row,
    await org.db
      .select()
      .from(evaluations)
      .where(isArmOf(org, [row])),
  );
}

/** For each experiment. It leaves the plans unread, which are large. */
export async function readArmStates(org: Org, rows: ExperimentRow[]) {
  const { id, lineId, status, cancelReason } = evaluations;
  const all = await org.db.select({ id, lineId, status, cancelReason }).from(evaluations).where(isArmOf(org, rows));
  return rows.map((row) => inOrder(row, all));
}

type ArmState = Pick<EvaluationRow, "status" | "cancelReason">;

function statusOf(arms: ArmState[]): Experiment["status"] {
  if (arms.every(({ status }) => status === "queued")) return "queued";
  if (!arms.every(isFinished)) return "running";
  const cut = arms.filter(({ status }) => status === "cancelled");
  if (cut.length === 0) return "completed";
  return cut.every(({ cancelReason }) => cancelReason === "settled") ? "settled" : "cancelled";
}

function toListing({ id, project, design, createdAt }: Found, arms: ArmState[]): ExperimentListing {
  return {
    id,
    ...labelsOf(design),
    project,
    status: statusOf(arms),
    stop_early: design.stop_early,
    task_count: design.order.length,
    repeats: design.repeats,
    arm_count: design.arms.length,
    created_at: new Date(createdAt).toISOString(),
  };
}

function toExperiment(row: Found, arms: EvaluationRow[], counted: Awaited<ReturnType<typeof readTallies>>): Experiment {
  const left_out = arms[0]?.plan.left_out;
  return {
    ...toListing(row, arms),
    ...(left_out && { left_out }),
    arms: arms.map((arm, at) => {
      const { id, agent, status, cancel_reason, kept_scores, summary } = toEvaluation(
        { ...arm, project: row.project },
        counted,
      );
      const label = row.design.arms[at]?.label ?? "";
      return { letter: letterOf(at), label, evaluation_id: id, agent, status, cancel_reason, kept_scores, summary };
    }),
  };
}

export async function getExperiment(org: Org, id: string): Promise<Experiment> {
  const row = await findExperiment(org, id);
  const arms = await readArms(org, row);
  return toExperiment(
    row,
    arms,
    await readTallies(
      org,
      arms.map((arm) => arm.id),
    ),
  );
}

export async function listExperiments(
  org: Org,
  { cursor, limit, tag }: PageQuery & { tag?: string },
): Promise<Page<ExperimentListing>> {
  const hasTag = sql`${tag} in (select value from json_each(${experiments.design}, '$.tags'))`;
  const found = await withProject(org)
    .where(
      org.owns(experiments, cursor ? lt(experiments.id, cursor) : undefined, tag === undefined ? undefined : hasTag),
    )
    .orderBy(desc(experiments.id))
    .limit(limit + 1);
  const rows = found.map(({ row, project }) => ({ ...row, project }));
  const states = await readArmStates(org, rows);
  return toPage(
    rows.map((row, at) => toListing(row, states[at] ?? [])),
    limit,
    ({ id }) => id,
  );
}

/** With the arms' rows and tallies, for a caller that reads their trials too. */
export async function readExperimentReport(
  org: Org,
  id: string,
): Promise<{ report: ExperimentReport; arms: EvaluationRow[]; tallies: TaskTally[][] }> {
  const row = await findExperiment(org, id);
  const arms = await readArms(org, row);
  const tallies = await Promise.all(arms.map((arm) => readTaskTallies(org, arm)));
  const counted = new Map(
    arms.flatMap((arm, at) => (tallies[at] ?? []).map((tally, position) => [`${arm.id}/${position}`, tally] as const)),
  );
  const tasks = row.design.order.map((position) => ({
    name: arms[0]?.plan.tasks[position]?.name ?? "",
    position,
    digests: arms.map(({ plan }) => plan.tasks[position]?.digest ?? ""),
    tallies: tallies.map((own) => own[position] ?? EMPTY_TALLY),
  }));
  return { report: analyse(toExperiment(row, arms, counted), tasks), arms, tallies };
}
