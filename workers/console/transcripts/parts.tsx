import type { Child } from "hono/jsx";
import { formatFraction } from "../../../core/reports/numbers.ts";
import { fold } from "../../../core/search/hits.ts";
import {
  type Citation,
  type CitedTrial,
  type Coverage,
  describeCut,
  describePlace,
} from "../../../core/transcripts/citation.ts";
import { pathOfLine } from "../evidence/artifacts.ts";
import { spaced } from "../kit/cells.tsx";
import { type Column, Link, Notice, path } from "../kit/index.ts";
import type { View } from "../page/layout.tsx";

function pathOf(trialId: string, { artifact, step, line, quote }: Citation): string {
  if (step === null) return pathOfLine(trialId, artifact, line ?? 1);
  const page = path`/trials/${trialId}?tab=trajectory&file=${artifact}&step=${step}#step-${step}`;
  // A step may be long, so the browser is asked to find the words too. It matches only whole ones.
  const words = quote.replace(/^…\S*|\S*…$/g, "").trim();
  return words ? page + path`:~:text=${words}`.replaceAll("-", "%2D") : page;
}

function marked(quote: string, sought: string): Child {
  const at = sought === "" ? -1 : fold(quote).indexOf(fold(sought));
  if (at < 0) return quote;
  return (
    <>
      {quote.slice(0, at)}
      <mark>{quote.slice(at, at + sought.length)}</mark>
      {quote.slice(at + sought.length)}
    </>
  );
}

export function Citations({ trialId, of, sought = "" }: { trialId: string; of: Citation[]; sought?: string }) {
  return (
    <div class="citations">
      {of.map((citation) => (
        <>
          <Link to={pathOf(trialId, citation)}>{describePlace(citation)}</Link>
          <code>{marked(citation.quote, sought)}</code>
        </>
      ))}
    </div>
  );
}

export const TRIAL_COLUMN: Column<CitedTrial> = {
  head: "Trial",
  cell: ({ trial_id, task }) => (
    <Link to={`/trials/${trial_id}`}>
      {task} #{trial_id.slice(trial_id.indexOf(".") + 1)}
    </Link>
  ),
  note: ({ reward, failure_category, unsigned }) =>
    [
      reward === null ? "no verdict" : `reward ${formatFraction(reward)}`,
      spaced(failure_category ?? ""),
      unsigned && "unsigned",
    ]
      .filter(Boolean)
      .join(", "),
};

/** While trials are unread the page is live, and each time that it is drawn reads some more. */
export function viewOf(
  title: string,
  crumbs: View["crumbs"],
  coverage: Coverage | null,
  form: Child,
  results: Child,
): View {
  const { read_trials: read = 0, unread_trials: unread = 0 } = coverage ?? {};
  const cut = coverage && describeCut(coverage);
  return {
    title,
    crumbs,
    live: unread > 0,
    fixed: unread === 0,
    body: (
      <>
        {form}
        {unread > 0 && (
          <Notice id="reading">
            Reading the trials, which is done only once: {read} of {read + unread}.
          </Notice>
        )}
        {cut && (
          <Notice id="cut" tone="warn">
            {cut}
          </Notice>
        )}
        {unread === 0 && results}
      </>
    ),
  };
}
