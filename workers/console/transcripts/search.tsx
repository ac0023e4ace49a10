import { plural } from "../../../core/encoding/text.ts";
import type { Plan } from "../../../core/evaluations/plan.ts";
import { describeMatches, type SearchPage, SearchQuery, type TrialHits } from "../../../core/search/search.ts";
import { TRANSCRIPT_LIMITS } from "../../../core/transcripts/limits.ts";
import type { Part } from "../../../core/transcripts/transcript.ts";
import { findEvaluation } from "../../features/evaluations/read.ts";
import { searchTrials } from "../../features/transcripts/search.ts";
import { crumbsOf } from "../evidence/crumbs.ts";
import { spaced } from "../kit/cells.tsx";
import { Empty, Field, Filters, Section, Select, Table } from "../kit/index.ts";
import { queryOf } from "../page/input.ts";
import type { View } from "../page/layout.tsx";
import type { PageContext } from "../page/pages.ts";
import { Citations, TRIAL_COLUMN, viewOf } from "./parts.tsx";

const PARTS: Record<Part, string> = {
  prompt: "Prompts",
  agent: "The agent's words and calls",
  output: "Tool results and output",
  diff: "Diffs",
  grader: "Grader output",
  logs: "Other logs",
};
const ANY = { value: "", label: "Any" };

/** Null until some text is asked for. */
export function searchQueryOf(c: PageContext): SearchQuery | null {
  return c.req.query("text")?.trim() ? queryOf(c, SearchQuery) : null;
}

export function SearchForm({ plan }: { plan: Plan }) {
  const outcomes = SearchQuery.shape.outcome.unwrap().options.map((value) => ({ value, label: spaced(value) }));
  return (
    <Filters submit="Search">
      <Field name="text" label="Text" type="search" required maxlength={TRANSCRIPT_LIMITS.searchChars} />
      <Select
        name="in"
        label="In"
        options={[ANY, ...Object.entries(PARTS).map(([value, label]) => ({ value, label }))]}
      />
      <Select name="task" label="Task" options={[ANY, ...new Set(plan.tasks.map(({ name }) => name))]} />
      <Select name="outcome" label="Outcome" options={[ANY, ...outcomes]} />
    </Filters>
  );
}

export function Unasked() {
  return (
    <Empty
      title="Search every trajectory, log and diff"
      hint="The text is found as it is written, in upper or lower case."
    />
  );
}

export function HitsTable({ label, rows, sought }: { label: string; rows: TrialHits[] | SearchPage; sought: string }) {
  return (
    <Table<TrialHits>
      label={label}
      rows={rows}
      empty={<Empty title={"items" in rows && rows.next_cursor !== null ? "No hits so far" : "No hits"} />}
      columns={[
        TRIAL_COLUMN,
        {
          head: "Lines",
          cell: ({ trial_id, hits }) => <Citations trialId={trial_id} of={hits} sought={sought.trim()} />,
          note: ({ lines, hits }) => lines > hits.length && `and ${plural(lines - hits.length, "more line")}`,
        },
      ]}
    />
  );
}

export async function searchPage(c: PageContext<"/evaluations/:id/search">): Promise<View> {
  const { org } = c.var;
  const [evaluation, query] = [await findEvaluation(org, c.req.param("id")), searchQueryOf(c)];
  const page = query && (await searchTrials(org, evaluation.id, query));
  const results = page ? (
    <Section title="Hits" id="hits" hint={describeMatches(page)}>
      <HitsTable label="Hits" rows={page} sought={query.text} />
    </Section>
  ) : (
    <Unasked />
  );
  return viewOf("Search", crumbsOf(evaluation), page, <SearchForm plan={evaluation.plan} />, results);
}
