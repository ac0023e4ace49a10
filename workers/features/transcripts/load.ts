import { sql } from "drizzle-orm";
import pMap from "p-map";
import { fromBase64, fromUtf8 } from "../../../core/encoding/bytes.ts";
import type { Trial } from "../../../core/evaluations/evaluation.ts";
import type { Recorded } from "../../../core/findings/rule.ts";
import { MiB } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import type { Artifact } from "../../../core/signing/statements.ts";
import type { CitedTrial } from "../../../core/transcripts/citation.ts";
import { TRANSCRIPT_LIMITS } from "../../../core/transcripts/limits.ts";
import { isInTranscript, transcriptOf } from "../../../core/transcripts/transcript.ts";
import { type Org } from "../../platform/org.ts";
import { loadResult } from "../../platform/queue/results.ts";
import { outline, outlinesOf, selectParts, selectTrials } from "../evaluations/stored.ts";
import { type EvaluationRow, hasEnded, type TrialRow } from "../evaluations/tables.ts";
import { toTrial } from "../evaluations/trials.ts";

/** What is in memory together. A larger trial is read alone. */
const BATCH_BYTES = 6 * MiB;
/** A Worker may have six connections waiting. */
const OPEN_AT_ONCE = 6;

export interface Loaded extends Recorded {
  trial: Trial;
  isCut: boolean;
}

export function citedTrial({
  id,
  task,
  reward,
  failure_category,
  unsigned,
}: Pick<Trial, "id" | keyof Omit<CitedTrial, "trial_id">>): CitedTrial {
  return { trial_id: id, task, reward, failure_category, unsigned };
}

export const agentNameOf = ({ plan }: EvaluationRow) => plan.imported?.agent ?? plan.agent.name;

/** Trajectories come first, and then the smallest. */
function chosenOf(artifacts: Artifact[] = []): { chosen: Artifact[]; bytes: number; isCut: boolean } {
  const rank = ({ name }: Artifact) => (name.endsWith(".json") ? 0 : 1);
  const all = artifacts
    .filter(({ name }) => isInTranscript(name))
    .toSorted((a, b) => rank(a) - rank(b) || a.size - b.size);
  let bytes = 0;
  const chosen = all.filter(({ size }) => bytes + size <= TRANSCRIPT_LIMITS.trialBytes && (bytes += size) >= 0);
  return { chosen, bytes, isCut: chosen.length < all.length };
}

const unlessMissing = (error: unknown) => {
  if (error instanceof Problem && error.code === "not_found") return null;
  throw error;
};

async function load(org: Org, evaluation: EvaluationRow, row: TrialRow): Promise<Loaded> {
  const { chosen, isCut } = chosenOf(row.detail.artifacts);
  const stored = row.location && chosen.length > 0 ? await loadResult(org, row.location).catch(unlessMissing) : null;
  const texts: { name: string; text: string }[] = [];
  for (const { name, digest, size } of chosen) {
    const inline = size === 0 ? "" : stored?.inline[digest];
    const bytes = inline === undefined ? null : fromBase64(inline);
    // By range, since the size is only the runner's word.
    const blob = bytes ? null : await org.blobs.get(digest, { offset: 0, length: size }).catch(unlessMissing);
    const text = bytes ? fromUtf8(bytes) : await blob?.text();
    if (text !== undefined) texts.push({ name, text });
  }
  return {
    trial: toTrial(evaluation, row.index, row),
    agent: agentNameOf(evaluation),
    transcript: transcriptOf(texts),
    isCut: isCut || texts.length < chosen.length,
  };
}

/** Those of the trials that have ended, in the order given and in batches. It stops once it has read `mostBytes`. */
export async function* loadTrials(
  org: Org,
  evaluation: EvaluationRow,
  indexes: number[],
  mostBytes: number = TRANSCRIPT_LIMITS.textAtOnceBytes,
): AsyncGenerator<Loaded[]> {
  const ended = await org.db
    .select({ index: outline.index, size: outline.size })
    .from(outlinesOf(org, evaluation.id, indexes))
    .where(sql`+(${hasEnded})`);
  const parts = await selectParts(
    org,
    evaluation.id,
    ended.map(({ index }) => index),
    ["artifacts"],
  );
  const texts = new Map(parts.map(({ index, detail }) => [index, chosenOf(detail.artifacts).bytes]));
  const sizes = new Map(ended.map(({ index, size }) => [index, size + (texts.get(index) ?? 0)]));

  const batches: { members: number[]; bytes: number }[] = [];
  let total = 0;
  for (const index of indexes) {
    const [size, open] = [sizes.get(index), batches.at(-1)];
    if (size === undefined) continue;
    if (open && open.bytes + size <= BATCH_BYTES) {
      open.members.push(index);
      open.bytes += size;
    } else if (total < mostBytes) batches.push({ members: [index], bytes: size });
    else break;
    total += size;
  }
  for (const { members } of batches) {
    const rows = new Map((await selectTrials(org, evaluation.id, members)).map((row) => [row.index, row]));
    const inOrder = members.flatMap((index) => rows.get(index) ?? []);
    yield await pMap(inOrder, (row) => load(org, evaluation, row), { concurrency: OPEN_AT_ONCE });
  }
}
