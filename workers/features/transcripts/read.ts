// Each ended trial is read once. That indexes its text, and applies the audit's rules to it.
import { and, eq, ne, sql } from "drizzle-orm";
import type { Finding } from "../../../core/findings/finding.ts";
import { recordedFindings } from "../../../core/findings/recorded.ts";
import { sum } from "../../../core/statistics/intervals.ts";
import type { Coverage } from "../../../core/transcripts/citation.ts";
import { TRANSCRIPT_LIMITS } from "../../../core/transcripts/limits.ts";
import { passagesOf } from "../../../core/transcripts/transcript.ts";
import { among, type Org } from "../../platform/org.ts";
import { readTallies, requireArtifacts } from "../evaluations/read.ts";
import { outline, outlinesOf } from "../evaluations/stored.ts";
import { type EvaluationRow, expiries, hasEnded } from "../evaluations/tables.ts";
import { dropSegments, forgetTranscripts } from "./forget.ts";
import { type Loaded, loadTrials } from "./load.ts";
import { SegmentWriter } from "./segment.ts";
import { findings, RULES, type Segment, segments } from "./tables.ts";

/** Raise it with any change to the rules or to a segment's format, and every trial is read again. */
const VERSION = 1;
/** Keeps a statement's one parameter under D1's 2 MB. */
const ROWS_AT_ONCE = 50;

/** The first findings of a judge in a trial stand. */
export function insertFindings(org: Org, evaluationId: string, judge: string, rows: [index: number, Finding[]][]) {
  return org.db
    .insert(findings)
    .select(
      sql`select ${org.id}, ${evaluationId}, value ->> 0, ${judge}, value -> 1 from json_each(${JSON.stringify(rows)})
        where not exists (select 1 from ${expiries} where ${expiries.evaluationId} = ${evaluationId})`,
    )
    .onConflictDoNothing();
}

async function store(org: Org, evaluationId: string, batch: Loaded[]): Promise<void> {
  const writer = new SegmentWriter();
  for (const { trial, transcript } of batch) writer.add(trial.index, passagesOf(transcript));
  const bytes = writer.finish(crypto.randomUUID());
  const digest = await org.blobs.add(bytes);
  const indexes = batch.map(({ trial }) => trial.index);
  const cut = batch.filter(({ isCut }) => isCut).map(({ trial }) => trial.index);
  const flagged = batch
    .map((each): [number, Finding[]] => [each.trial.index, recordedFindings(each)])
    .filter(([, found]) => found.length > 0);
  const row = {
    orgId: org.id,
    evaluationId,
    first: Math.min(...indexes),
    version: VERSION,
    digest,
    size: bytes.length,
  };
  const [stored, expired] = await org.db.batch([
    org.db
      .insert(segments)
      .values({ ...row, indexes, cut })
      .onConflictDoNothing()
      .returning({ first: segments.first }),
    org.select(expiries, eq(expiries.evaluationId, evaluationId)),
    org.delete(
      findings,
      eq(findings.evaluationId, evaluationId),
      among(findings.index, indexes),
      eq(findings.judge, RULES),
    ),
    ...[...Map.groupBy(flagged, (_, at) => Math.floor(at / ROWS_AT_ONCE)).values()].map((rows) =>
      insertFindings(org, evaluationId, RULES, rows),
    ),
  ]);
  if (stored.length === 0) await org.blobs.remove(digest);
  if (expired.length > 0) await forgetTranscripts(org, evaluationId);
}

/** Returns how many it left. */
async function readSome(org: Org, evaluation: EvaluationRow): Promise<number> {
  const isIts = eq(segments.evaluationId, evaluation.id);
  const isUnread = sql`${outline.index} not in (
    select value from ${segments}, json_each(${segments.indexes}) where ${org.owns(segments, isIts)})`;
  const unread = await org.db
    .select({ index: outline.index, count: sql<number>`count(*) over ()` })
    .from(outlinesOf(org, evaluation.id))
    .where(and(hasEnded, isUnread))
    .orderBy(outline.index)
    .limit(TRANSCRIPT_LIMITS.trialsAtOnce);
  let left = unread[0]?.count ?? 0;
  for await (const batch of loadTrials(
    org,
    evaluation,
    unread.map(({ index }) => index),
  )) {
    await store(org, evaluation.id, batch);
    left -= batch.length;
  }
  return left;
}

interface CaughtUp {
  coverage: Coverage;
  stored: Segment[];
  /** It had trials to read. */
  isBehind: boolean;
}

/** Reads as many unread trials as one request may. The segments are in the order of their first trials. */
export async function catchUp(org: Org, evaluation: EvaluationRow): Promise<CaughtUp> {
  const list = () => org.select(segments, eq(segments.evaluationId, evaluation.id)).orderBy(segments.first);
  const distinct = (rows: Segment[], key: "indexes" | "cut") => new Set(rows.flatMap((row) => row[key])).size;
  await requireArtifacts(org, evaluation.id);
  const [before, counted] = await Promise.all([list(), readTallies(org, [evaluation.id])]);
  const ended = sum([...counted.values()].map(({ scored, noVerdict }) => scored + noVerdict));
  const isStale = before.some(({ version }) => version !== VERSION);
  if (isStale) await dropSegments(org, evaluation.id, ne(segments.version, VERSION));
  const isBehind = isStale || distinct(before, "indexes") !== ended;
  const unread_trials = isBehind ? await readSome(org, evaluation) : 0;
  const stored = isBehind ? await list() : before;
  return {
    coverage: { read_trials: distinct(stored, "indexes"), unread_trials, cut_trials: distinct(stored, "cut") },
    stored,
    isBehind,
  };
}
