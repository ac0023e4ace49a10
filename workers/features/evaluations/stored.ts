// The one way to read trials, wherever they are. An evaluation's archived pages hold its trials up to some index, and
// the table holds the rest. Each read asks for both in one transaction, so it misses none that is being moved.
import { between, eq, gte, lte, type SQL, sql } from "drizzle-orm";
import { among, type Org } from "../../platform/org.ts";
import { PAGE_TRIALS, type RawTrial, readPages } from "./pages.ts";
import { archivedPages, type TrialDetail, type TrialRow, unarchivedTrials as trials } from "./tables.ts";

/** Of an evaluation's trials, by index. */
export type Which = { first: number; last: number } | readonly number[];
export const ALL: Which = { first: 0, last: Number.MAX_SAFE_INTEGER };

export const PAGE_PLACE = {
  evaluationId: archivedPages.evaluationId,
  first: archivedPages.first,
  last: archivedPages.last,
  digest: archivedPages.digest,
  offset: archivedPages.offset,
  length: archivedPages.length,
};

/** The last index that is archived, or -1. A row of the table up to it is only a copy, which `lend.ts` made. */
export function archivedTo(evaluationId: SQL | string): SQL<number> {
  return sql`coalesce((select last from archived_pages where evaluation_id = ${evaluationId} order by first desc limit 1), -1)`;
}

function isChosen(index: SQL, which: Which): SQL {
  return "first" in which ? between(index, which.first, which.last) : among(index, which);
}

function inTable(org: Org, evaluationId: string, which: Which): SQL | undefined {
  // The plus signs keep SQLite from choosing an index by those conditions.
  const isWanted = isChosen(which === ALL ? sql`+${trials.index}` : sql`${trials.index}`, which);
  const isNoCopy = sql`+${trials.index} > ${archivedTo(evaluationId)}`;
  return org.owns(trials, eq(trials.evaluationId, evaluationId), isWanted, isNoCopy);
}

function inPages(org: Org, evaluationId: string, which: Which): SQL | undefined {
  const { first, last } = archivedPages;
  const hundredOf = (index: number) => Math.floor(index / PAGE_TRIALS);
  const overlaps =
    "first" in which
      ? [gte(first, hundredOf(which.first) * PAGE_TRIALS), lte(first, which.last), gte(last, which.first)]
      : [among(sql`cast(${first} / ${PAGE_TRIALS} as integer)`, [...new Set(which.map(hundredOf))])];
  return org.owns(archivedPages, eq(archivedPages.evaluationId, evaluationId), ...overlaps);
}

export function selectPages(org: Org, evaluationId: string, which: Which) {
  return org.db
    .select(PAGE_PLACE)
    .from(archivedPages)
    .where(inPages(org, evaluationId, which));
}

export function testOf(which: Which): (index: number) => boolean {
  if ("first" in which) return (index) => index >= which.first && index <= which.last;
  const chosen = new Set(which);
  return (index) => chosen.has(index);
}

const byIndex = (a: { index: number }, b: { index: number }) => a.index - b.index;

/** Those that have a row, in order. */
export async function selectTrials(org: Org, evaluationId: string, which: Which): Promise<TrialRow[]> {
  const [rows, pages] = await org.db.batch([
    org.db
      .select()
      .from(trials)
      .where(inTable(org, evaluationId, which)),
    selectPages(org, evaluationId, which),
  ]);
  for await (const archived of readPages(org, pages, testOf(which))) rows.push(...archived.rows);
  return rows.sort(byIndex);
}

export type TrialPart<Field extends keyof TrialDetail> = Pick<
  TrialRow,
  "index" | "status" | "reward" | "failureCategory"
> & { detail: Pick<TrialDetail, Field> };

/** As `selectTrials`, for more of them than would fit in memory whole. */
export async function selectParts<Field extends keyof TrialDetail>(
  org: Org,
  evaluationId: string,
  which: Which,
  fields: readonly Field[],
): Promise<TrialPart<Field>[]> {
  // Spelt out, so that a field which is absent stays so. `->` gives JSON text, and null only for such a one.
  const members = fields.map((field) => sql`coalesce(${`,"${field}":`} || (${trials.detail} -> ${field}), '')`);
  const detail = sql`${sql.join(members, sql` || `)}`
    .mapWith((text: string): Pick<TrialDetail, Field> => JSON.parse(`{${text.slice(1)}}`))
    .as("part");
  const { index, status, reward, failureCategory } = trials;
  const [parts, pages] = await org.db.batch([
    org.db
      .select({ index, status, reward, failureCategory, detail })
      .from(trials)
      .where(inTable(org, evaluationId, which)),
    selectPages(org, evaluationId, which),
  ]);
  for await (const { rows } of readPages(org, pages, testOf(which))) {
    for (const { index, status, reward, failureCategory, detail: whole } of rows) {
      const detail: TrialDetail = {};
      for (const field of fields) if (field in whole) detail[field] = whole[field];
      parts.push({ index, status, reward, failureCategory, detail });
    }
  }
  return parts.sort(byIndex);
}

/** What SQL can ask of any trial, from `outlinesOf`. A page keeps this much of each of its trials in D1. */
export const outline = {
  index: sql<number>`outline.idx`,
  version: sql<number>`outline.version`,
  status: sql<TrialRow["status"]>`outline.status`,
  reward: sql<number | null>`outline.reward`,
  failureCategory: sql<TrialRow["failureCategory"]>`outline.failure_category`,
  /** Of its detail, in bytes. */
  size: sql<number>`outline.size`,
  durationMs: sql<number | null>`outline.duration_ms`,
  isCarried: sql<0 | 1>`outline.is_carried`,
};

const STATUSES = ["scored", "no_verdict", "queued", "running"];

export function toOutline(first: number, row: RawTrial & { size: number; durationMs: number | null }): unknown[] {
  const { index, version, status, reward, failureCategory, size, durationMs, carriedFrom } = row;
  const isCarried = Number(carriedFrom !== null);
  return [index - first, version, STATUSES.indexOf(status), reward, failureCategory, size, durationMs, isCarried];
}

/** Of `archived_pages, json_each(outline)`. Only with the table's own types does SQLite use its indexes through a union. */
export const OUTLINE_COLUMNS = sql.raw(`cast(first + (value ->> 0) as integer) as idx,
  cast(value ->> 1 as integer) as version,
  cast(case value ->> 2 ${STATUSES.map((status, code) => `when ${code} then '${status}'`).join(" ")} end as text) as status,
  cast(value ->> 3 as real) as reward, cast(value ->> 4 as text) as failure_category, value ->> 5 as size,
  value ->> 6 as duration_ms, value ->> 7 as is_carried`);

/** For a query's `from`. It reads nothing from R2. */
export function outlinesOf(org: Org, evaluationId: string, which: Which = ALL): SQL {
  return sql`(select idx, version, status, reward, failure_category, octet_length(detail) as size,
      detail ->> 'duration_ms' as duration_ms, carried_from is not null as is_carried
    from ${trials} where ${inTable(org, evaluationId, which)}
    union all select ${OUTLINE_COLUMNS} from ${archivedPages}, json_each(${archivedPages.outline})
    where ${inPages(org, evaluationId, which)} and ${isChosen(sql`first + (value ->> 0)`, which)}) as outline`;
}
