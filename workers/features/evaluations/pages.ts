// The format of archived trials, which docs/reference/capacity.md states. Every version that was released must stay readable.
import { Buffer } from "node:buffer";
import { gunzipSync, gzipSync } from "node:zlib";
import { pMapIterable } from "p-map";
import { Problem } from "../../../core/problems.ts";
import type { Org } from "../../platform/org.ts";
import { fill } from "../../platform/r2.ts";
import type { ArchivedPage, TrialRow } from "./tables.ts";

const FORMAT = { format: "assay-trials", version: 1 };
/** No page crosses a multiple of this, so a page of a list or of an export is one read. */
export const PAGE_TRIALS = 100;
const OBJECTS_AT_ONCE = 3;
const LINE_END = 10;

type JsonColumn = "detail" | "location" | "countersignature";
/** A row whose JSON is still text, which is most of it. */
export type RawTrial = Omit<TrialRow, JsonColumn> & Record<JsonColumn, string | null>;

export type PageRange = Pick<ArchivedPage, "evaluationId" | "first" | "last">;
export type PagePlace = PageRange & Pick<ArchivedPage, "digest" | "offset" | "length">;

export function toRaw(row: TrialRow): RawTrial {
  const text = (key: JsonColumn) => row[key] && JSON.stringify(row[key]);
  return { ...row, detail: text("detail"), location: text("location"), countersignature: text("countersignature") };
}

function toLine({ index, version, status, reward, failureCategory, carriedFrom, ...row }: RawTrial): string {
  const columns = { index, version, status, reward, failure_category: failureCategory, carried_from: carriedFrom };
  const json = `"detail":${row.detail},"location":${row.location},"countersignature":${row.countersignature}`;
  // In JSON a raw line end is only white space.
  return `${JSON.stringify(columns).slice(0, -1)},${json.replaceAll("\n", " ")}}\n`;
}

function headerOf(org: Org, { evaluationId, first, last }: PageRange) {
  return { ...FORMAT, org: org.id, evaluation_id: evaluationId, first, last };
}

/** Stores the pages as one object, and returns each with its place. The rows of each are in order. */
export async function writePages<Page extends PageRange & { rows: RawTrial[] }>(
  org: Org,
  pages: Page[],
): Promise<(Page & PagePlace)[]> {
  const members = pages.map((page) => ({
    page,
    bytes: gzipSync(`${JSON.stringify(headerOf(org, page))}\n${page.rows.map(toLine).join("")}`),
  }));
  const digest = await org.archives.add(Buffer.concat(members.map(({ bytes }) => bytes)));
  let end = 0;
  return members.map(({ page, bytes: { length } }) => ({ ...page, digest, offset: (end += length) - length, length }));
}

function unreadable({ evaluationId, first, last, digest }: PagePlace, why: string): Problem {
  const which = `Trials ${first} to ${last} of ${evaluationId} are archived in ${digest}`;
  return new Problem("unavailable", `${which}, which ${why}`);
}

function inflate(page: PagePlace, bytes: Uint8Array): Buffer {
  try {
    return gunzipSync(bytes, { chunkSize: 8 * bytes.length + 1024 });
  } catch {
    throw unreadable(page, "is damaged. The operator must restore it from a backup.");
  }
}

function parsePage(org: Org, page: PagePlace, bytes: Uint8Array, isWanted: (index: number) => boolean): TrialRow[] {
  const text = inflate(page, bytes);
  let end = text.indexOf(LINE_END);
  if (text.toString("utf8", 0, end) !== JSON.stringify(headerOf(org, page)))
    throw unreadable(page, "holds other trials there, or is of a later release's format.");
  const rows: TrialRow[] = [];
  for (let start = end + 1; start < text.length; start = end + 1) {
    end = text.indexOf(LINE_END, start);
    const number = start + '{"index":'.length;
    if (!isWanted(Number.parseInt(text.toString("latin1", number, number + 9), 10))) continue;
    const { failure_category, carried_from, ...row } = JSON.parse(text.toString("utf8", start, end));
    const owner = { orgId: org.id, evaluationId: page.evaluationId };
    rows.push({ ...owner, ...row, failureCategory: failure_category, carriedFrom: carried_from });
  }
  return rows;
}

/** Pages of one object are fetched together, with whatever lies between them. */
async function fetchPages<Page extends PagePlace>(org: Org, pages: Page[]): Promise<[Page, Uint8Array][]> {
  const [page] = pages;
  if (!page) return [];
  const offset = Math.min(...pages.map((each) => each.offset));
  const length = Math.max(...pages.map((each) => each.offset + each.length)) - offset;
  const { body } = await org.archives.get(page.digest, { offset, length }).catch((error: unknown) => {
    const isMissing = error instanceof Problem && error.code === "not_found";
    throw isMissing ? unreadable(page, "is missing from R2. The operator must restore it from a backup.") : error;
  });
  const bytes = await fill(body, new Uint8Array(length));
  return pages.map((each) => [each, bytes.subarray(each.offset - offset, each.offset - offset + each.length)]);
}

/** One page at a time, in no set order. */
export async function* readPages<Page extends PagePlace>(
  org: Org,
  pages: Page[],
  isWanted: (index: number) => boolean = () => true,
): AsyncGenerator<{ page: Page; rows: TrialRow[] }> {
  const objects = Map.groupBy(pages, ({ digest }) => digest).values();
  for await (const fetched of pMapIterable(objects, (same) => fetchPages(org, same), { concurrency: OBJECTS_AT_ONCE }))
    for (const [page, bytes] of fetched) yield { page, rows: parsePage(org, page, bytes, isWanted) };
}
