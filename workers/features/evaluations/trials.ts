import { type Bytes, fromBase64 } from "../../../core/encoding/bytes.ts";
import {
  isFinished,
  parseTrialId,
  type SignedTrial,
  type Trial,
  trialId,
} from "../../../core/evaluations/evaluation.ts";
import { cellOf, plannedTrials } from "../../../core/evaluations/plan.ts";
import { countThatFit, type Page, type PageQuery } from "../../../core/pages.ts";
import { Problem } from "../../../core/problems.ts";
import { NO_USAGE } from "../../../core/trials/record.ts";
import { graderRewardOf } from "../../../core/trials/verdict.ts";
import type { Org } from "../../platform/org.ts";
import { loadResult, type ResultLocation } from "../../platform/queue/results.ts";
import { findEvaluation, requireArtifacts } from "./read.ts";
import { outline, outlinesOf, selectTrials } from "./stored.ts";
import type { EvaluationRow, TrialRow } from "./tables.ts";

export interface TrialCell {
  trial: Trial;
  row: TrialRow | undefined;
}

/** Every planned trial from `start` on, whether or not it has a row. */
export async function readTrials(
  org: Org,
  evaluation: EvaluationRow,
  start: number,
  limit: number,
): Promise<TrialCell[]> {
  const length = Math.max(Math.min(limit, plannedTrials(evaluation.plan) - start), 0);
  const rows = new Map(
    (await selectTrials(org, evaluation.id, { first: start, last: start + length - 1 })).map((row) => [row.index, row]),
  );
  return Array.from({ length }, (_, offset) => {
    const row = rows.get(start + offset);
    return { row, trial: toTrial(evaluation, start + offset, row) };
  });
}

export function startOf(cursor: string | undefined): number {
  if (cursor !== undefined && !/^\d{1,9}$/.test(cursor)) {
    throw new Problem("invalid_request", "cursor: is not a `next_cursor` of this list.", ["cursor"]);
  }
  return Number(cursor ?? 0);
}

export async function listTrials(org: Org, id: string, { cursor, limit }: PageQuery): Promise<Page<Trial>> {
  const evaluation = await findEvaluation(org, id);
  const start = startOf(cursor);
  const sizes = await org.db
    .select({ index: outline.index, size: outline.size })
    .from(outlinesOf(org, id, { first: start, last: start + limit - 1 }))
    .orderBy(outline.index);
  const end = sizes[countThatFit(sizes.map(({ size }) => size))]?.index ?? start + limit;
  const items = (await readTrials(org, evaluation, start, end - start)).map(({ trial }) => trial);
  return { items, next_cursor: end < plannedTrials(evaluation.plan) ? String(end) : null };
}

async function findTrial(org: Org, evaluationId: string, id: string): Promise<TrialCell> {
  const evaluation = await findEvaluation(org, evaluationId);
  const ref = parseTrialId(id);
  const [cell] = ref?.evaluationId === evaluationId ? await readTrials(org, evaluation, ref.index, 1) : [];
  if (!cell) throw new Problem("not_found", `The evaluation ${evaluationId} has no trial ${id}.`);
  return cell;
}

export async function getTrial(org: Org, evaluationId: string, id: string): Promise<SignedTrial> {
  const { trial, row } = await findTrial(org, evaluationId, id);
  const result = row?.location ? (await loadResult(org, row.location)).envelope : null;
  return { trial, result, countersignature: row?.countersignature ?? null };
}

/** A small artifact is stored inside its signed result, and a large one as a blob. */
export async function bodyOf(
  org: Org,
  location: ResultLocation | null,
  digest: string,
): Promise<Bytes | ReadableStream> {
  const inline = location ? (await loadResult(org, location)).inline[digest] : undefined;
  return (inline !== undefined && fromBase64(inline)) || (await org.blobs.get(digest)).body;
}

export async function openArtifact(org: Org, evaluationId: string, id: string, name: string) {
  await requireArtifacts(org, evaluationId);
  const { trial, row } = await findTrial(org, evaluationId, id);
  const artifact = trial.artifacts.find((each) => each.name === name);
  if (!artifact || !row) {
    const names = trial.artifacts.map((each) => each.name).join(", ") || "none";
    throw new Problem("not_found", `The trial ${id} has no artifact "${name}". It has: ${names}.`);
  }
  return { body: await bodyOf(org, row.location, artifact.digest), size: artifact.size };
}

export async function openTrajectory(org: Org, id: string, chosen: string | undefined) {
  const planned = plannedTrials((await findEvaluation(org, id)).plan);
  if (chosen === undefined && planned > 1) {
    const range = `from ${trialId(id, 0)} to ${trialId(id, planned - 1)}`;
    const detail = `${id} has ${planned} trials. Name one, ${range}: as the query trial_id, or to \`assay results\`.`;
    throw new Problem("invalid_request", detail, ["trial_id"]);
  }
  return openArtifact(org, id, chosen ?? trialId(id, 0), "trajectory.json");
}

/** A trial with no row is queued, and one that the evaluation's end cut off is cancelled. */
export function statusOf(evaluation: EvaluationRow, stored: Trial["status"] = "queued"): Trial["status"] {
  return isFinished(evaluation) && (stored === "queued" || stored === "running") ? "cancelled" : stored;
}

export function toTrial(evaluation: EvaluationRow, index: number, row: TrialRow | undefined): Trial {
  const { task, repeat, seed } = cellOf(evaluation.plan, index);
  // The columns were written from one checked verdict, so together they are one arm of the union.
  return {
    id: trialId(evaluation.id, index),
    index,
    task: task.name,
    task_digest: task.digest,
    repeat,
    status: statusOf(evaluation, row?.status),
    reward: row?.reward ?? null,
    grader_reward: graderRewardOf({ reward: row?.reward ?? null, failure_category: row?.failureCategory ?? null }),
    stages: [],
    failure_category: row?.failureCategory ?? null,
    cause: null,
    seed: task.is_pack ? seed : null,
    ...NO_USAGE,
    agent_digest: null,
    agent_version: null,
    attempt: null,
    duration_ms: null,
    regrade_ms: null,
    regrade_failure: null,
    isolation: null,
    steps: [],
    artifacts: [],
    carried_from: row?.carriedFrom ?? null,
    ...row?.detail,
    ...(evaluation.plan.imported && { unsigned: true }),
  } as Trial;
}
