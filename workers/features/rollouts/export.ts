import { utf8 } from "../../../core/encoding/bytes.ts";
import { isFinished } from "../../../core/evaluations/evaluation.ts";
import { plannedTrials, refuseImported } from "../../../core/evaluations/plan.ts";
import { LIMITS } from "../../../core/limits.ts";
import type { PageQuery } from "../../../core/pages.ts";
import { Problem } from "../../../core/problems.ts";
import { streamOf } from "../../platform/http/router.ts";
import type { Org } from "../../platform/org.ts";
import { findEvaluation, requireArtifacts } from "../evaluations/read.ts";
import { bodyOf, readTrials, startOf, type TrialCell } from "../evaluations/trials.ts";
import { heldOutNames } from "../tasks/read.ts";

/** The largest batch then takes 500 of the 1,000 queries that a request may make. */
const READ_AT_ONCE = LIMITS.evaluationTrials / 500;

/** A finished batch as JSON lines: one page, or with no `limit` all of it. It holds one chunk of one trajectory at a time. */
export async function exportRollout(org: Org, id: string, { cursor, limit = Infinity }: Partial<PageQuery> = {}) {
  const rollout = await findEvaluation(org, id);
  refuseImported(rollout, "it is unsigned, and is no data for training.");
  if (!isFinished(rollout)) throw new Problem("not_finished", `${id} is still running. Wait for it, or cancel it.`);
  await requireArtifacts(org, id);
  const [start, planned, heldOut] = [
    startOf(cursor),
    plannedTrials(rollout.plan),
    await heldOutNames(org, rollout.projectId),
  ];
  const end = Math.min(start + limit, planned);
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (let at = start; at < end; at += READ_AT_ONCE)
      yield* linesOf(org, heldOut, await readTrials(org, rollout, at, Math.min(READ_AT_ONCE, end - at)));
  }
  return { body: streamOf(chunks()), nextCursor: end < planned ? String(end) : null };
}

async function* linesOf(org: Org, heldOut: Set<string>, cells: TrialCell[]): AsyncGenerator<Uint8Array> {
  for (const cell of cells) {
    const { id, task, task_digest, repeat, seed, status, reward, stages } = cell.trial;
    const { grader_reward, failure_category, cause, tokens, cost_usd } = cell.trial;
    const which = { trial_id: id, task, task_digest, held_out: heldOut.has(task), repeat, seed };
    const verdict = { status, reward, grader_reward, stages, failure_category, cause };
    const fields = JSON.stringify({ ...which, ...verdict, tokens, cost_usd });
    yield utf8(`${fields.slice(0, -1)},"trajectory":`);
    // In JSON a raw line end is only white space.
    for await (const chunk of trajectoryOf(org, cell)) yield chunk.includes(10) ? chunk.map(toSpace) : chunk;
    yield utf8("}\n");
  }
}

const toSpace = (byte: number) => (byte === 10 || byte === 13 ? 32 : byte);

async function* trajectoryOf(org: Org, { trial, row }: TrialCell): AsyncGenerator<Uint8Array> {
  const artifact = trial.artifacts.find(({ name }) => name === "trajectory.json");
  if (!artifact?.size || !row?.location) return yield utf8("null");
  const body = await bodyOf(org, row.location, artifact.digest);
  yield* body instanceof Uint8Array ? [body] : body;
}
