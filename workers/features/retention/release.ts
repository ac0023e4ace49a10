import { and, eq, exists, gte, isNull, sql } from "drizzle-orm";
import { z } from "zod";
import { MINUTE_MS } from "../../../core/accounts/limits.ts";
import { parseJson } from "../../../core/encoding/shapes.ts";
import { Envelope, statementIn } from "../../../core/signing/envelope.ts";
import { ResultStatement } from "../../../core/signing/statements.ts";
import type { Org } from "../../platform/org.ts";
import { loadResult, type StoredResult, storeResults } from "../../platform/queue/results.ts";
import { type PagePlace, readPages, toRaw, writePages } from "../evaluations/pages.ts";
import { PAGE_PLACE } from "../evaluations/stored.ts";
import { archivedPages, evaluations, expiries, type TrialRow } from "../evaluations/tables.ts";
import { forgetTranscripts } from "../transcripts/forget.ts";
import { EXPIRING_KINDS } from "./expiries.ts";
import { artifactsOf, forgetHolds, keep, resultsOf } from "./holds.ts";
import { releasedBlobs } from "./tables.ts";

/** Long enough for a request that had already read a trial's old row. */
const GRACE_MS = 60 * MINUTE_MS;
const Line = z.object({ envelope: Envelope });

/** Releases the next page of an archived evaluation. Safe to repeat. */
export async function releaseTrials(org: Org, evaluationId: string, first: number, now: number): Promise<void> {
  if (first === 0) await forgetTranscripts(org, evaluationId);
  const [next, later] = await org.db
    .select(PAGE_PLACE)
    .from(archivedPages)
    .where(org.owns(archivedPages, eq(archivedPages.evaluationId, evaluationId), gte(archivedPages.last, first)))
    .orderBy(archivedPages.first)
    .limit(2);
  if (!next) await org.update(expiries, { nextIndex: null }, eq(expiries.evaluationId, evaluationId));
  for await (const { page, rows } of readPages(org, next ? [next] : []))
    await releasePage(org, page, rows, later?.first ?? null, now + GRACE_MS);
}

/** Small artifacts are stored inside the signed results, so those are written again without them. */
async function stripResults(org: Org, rows: TrialRow[]) {
  const [released, batches] = [new Set<string>(), new Set<string>()];
  const bare: StoredResult[] = [];
  for (const { location, detail } of rows) {
    // An imported trial has artifacts, and no signed result.
    const stored = location && (await loadResult(org, location));
    for (const { digest } of detail.artifacts ?? []) if (!stored || !(digest in stored.inline)) released.add(digest);
    if (!stored) continue;
    bare.push({ envelope: stored.envelope, inline: {} });
    batches.add(location.blob);
  }
  const locations = bare.length > 0 ? await storeResults(org, bare) : [];
  for (const blob of batches) {
    if (blob !== locations[0]?.blob && (await holdsOnlyTrials(org, blob))) released.add(blob);
  }
  const stripped = rows.map((row) => (row.location ? { ...row, location: locations.shift() ?? null } : row));
  return { stripped, released: [...released] };
}

/** The page is written again with the results' new places. The old one stays in R2, as every archive does. */
async function releasePage(org: Org, page: PagePlace, rows: TrialRow[], nextIndex: number | null, dueAt: number) {
  const { evaluationId, first } = page;
  const { stripped, released } = await stripResults(org, rows);
  const results = resultsOf(stripped);
  const [{ digest, offset, length } = page] =
    results.length > 0 ? await writePages(org, [{ ...page, rows: stripped.map(toRaw) }]) : [];
  // While a resume has copies of its rows, they name the old places.
  const isArchived = exists(
    org.select(evaluations, eq(evaluations.id, evaluationId), isNull(evaluations.archiveAfter)),
  );
  const isPage = and(eq(archivedPages.evaluationId, evaluationId), eq(archivedPages.first, first));
  const isBehind = sql`next_index <= ${page.last}`;
  await org.db.batch([
    keep(org, results),
    org.update(archivedPages, { digest, offset, length }, isPage, isArchived),
    org.update(expiries, { nextIndex }, eq(expiries.evaluationId, evaluationId), isBehind, isArchived),
    ...chunksOf([...artifactsOf(rows), ...resultsOf(rows)]).map((digests) => forgetHolds(org, digests)),
    ...chunksOf(released).map((digests) =>
      org.db
        .insert(releasedBlobs)
        .select(sql`select ${org.id}, value, ${dueAt} from json_each(${JSON.stringify(digests)}) where true`)
        .onConflictDoUpdate({ target: [releasedBlobs.orgId, releasedBlobs.digest], set: { dueAt } }),
    ),
  ]);
}

/** Each stays under D1's limit on one value. */
function chunksOf(digests: string[], size = 1000): string[][] {
  return Array.from({ length: Math.ceil(digests.length / size) }, (_, at) => digests.slice(at * size, (at + 1) * size));
}

/** Results that arrived together share a blob, and the holder of a session's or an environment's is not in D1. */
async function holdsOnlyTrials(org: Org, blob: string): Promise<boolean> {
  const lines = (await (await org.blobs.get(blob)).text()).trimEnd().split("\n");
  return lines.every((line) => {
    const envelope = parseJson(Line, line)?.envelope;
    return EXPIRING_KINDS.includes(
      (envelope && statementIn(envelope, ResultStatement.schema))?.predicate.job.kind ?? "",
    );
  });
}
