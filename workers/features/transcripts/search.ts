import { sql } from "drizzle-orm";
import { didYouMean } from "../../../core/encoding/spelling.ts";
import { Problem } from "../../../core/problems.ts";
import { hitsIn } from "../../../core/search/hits.ts";
import type { SearchPage, SearchQuery, TrialHits } from "../../../core/search/search.ts";
import { TRANSCRIPT_LIMITS } from "../../../core/transcripts/limits.ts";
import { passagesOf } from "../../../core/transcripts/transcript.ts";
import type { Org } from "../../platform/org.ts";
import { fill } from "../../platform/r2.ts";
import { HAS_OUTCOME } from "../evaluations/cells.ts";
import { findEvaluation } from "../evaluations/read.ts";
import { outline, outlinesOf } from "../evaluations/stored.ts";
import type { EvaluationRow } from "../evaluations/tables.ts";
import { startOf } from "../evaluations/trials.ts";
import { citedTrial, loadTrials } from "./load.ts";
import { catchUp } from "./read.ts";
import { trialsWith } from "./segment.ts";
import type { Segment } from "./tables.ts";

type Filter = (index: number) => boolean;

async function filterOf(
  org: Org,
  { id, plan }: EvaluationRow,
  { task, outcome, cursor }: SearchQuery,
): Promise<Filter> {
  const names = plan.tasks.map(({ name }) => name);
  if (task !== undefined && !names.includes(task))
    throw new Problem("invalid_request", `${id} has no task "${task}".${didYouMean(task, names)}`, ["task"]);
  const having =
    outcome &&
    (await org.db
      .select({
        indexes: sql`json_group_array(${outline.index})`.mapWith((json: string) => new Set<number>(JSON.parse(json))),
      })
      .from(outlinesOf(org, id))
      .where(HAS_OUTCOME[outcome])
      .get());
  const start = startOf(cursor);
  return (index) =>
    index >= start &&
    (task === undefined || names[Math.floor(index / plan.repeats)] === task) &&
    (having?.indexes.has(index) ?? true);
}

/** The matching trials in order, up to `end`. That is null if there are no more. */
async function scan(org: Org, stored: Segment[], query: SearchQuery, isWanted: Filter) {
  const start = startOf(query.cursor);
  const found = new Set<number>();
  const before = (end: number) => [...found].filter((index) => index < end).toSorted((a, b) => a - b);
  const wanted = stored.filter(({ indexes }) => indexes.some(isWanted));
  let memory = new ArrayBuffer(wanted.reduce((most, { size }) => Math.max(most, size), 0));
  let bytes = 0;
  for (const { first, digest, size } of wanted) {
    // The first page goes on to the end, for the count.
    const isEnough = bytes >= TRANSCRIPT_LIMITS.indexAtOnceBytes || (start > 0 && before(first).length > query.limit);
    if (isEnough && first > start) return { matches: before(first), end: first };
    const segment = await fill((await org.blobs.get(digest)).body, new Uint8Array(memory, 0, size));
    for (const index of trialsWith(segment, query.text, query.in)) if (isWanted(index)) found.add(index);
    memory = segment.buffer;
    bytes += size;
  }
  return { matches: before(Infinity), end: null };
}

/** The index says which trials hold the text, and the hits are taken from those trials' own artifacts. */
export async function searchTrials(org: Org, id: string, query: SearchQuery): Promise<SearchPage> {
  const evaluation = await findEvaluation(org, id);
  const isWanted = await filterOf(org, evaluation, query);
  const start = startOf(query.cursor);
  const { coverage, stored } = await catchUp(org, evaluation);
  if (coverage.unread_trials > 0) return { ...coverage, matching_trials: null, items: [], next_cursor: String(start) };

  const { matches, end } = await scan(org, stored, query, isWanted);
  const items: TrialHits[] = [];
  for await (const batch of loadTrials(org, evaluation, matches.slice(0, query.limit))) {
    for (const { trial, transcript } of batch)
      items.push({ ...citedTrial(trial), ...hitsIn(passagesOf(transcript), query.text, query.in) });
  }
  const next = matches[items.length] ?? end;
  const matching_trials = start === 0 && end === null ? matches.length : null;
  return { ...coverage, matching_trials, items, next_cursor: next === null ? null : String(next) };
}
