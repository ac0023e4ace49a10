// Search and audit over all of an experiment's arms: a table that sets them side by side, then each one's first trials.
import type { Child } from "hono/jsx";
import { isFinished } from "../../../core/evaluations/evaluation.ts";
import type { Experiment } from "../../../core/experiments/experiment.ts";
import { nameOf } from "../../../core/experiments/outline.ts";
import { describeFlagged, KIND_NAMES } from "../../../core/findings/describe.ts";
import { FindingKind, type FindingsPage } from "../../../core/findings/finding.ts";
import { describeMatches, type SearchPage } from "../../../core/search/search.ts";
import { sum } from "../../../core/statistics/intervals.ts";
import type { Coverage } from "../../../core/transcripts/citation.ts";
import { TRANSCRIPT_LIMITS } from "../../../core/transcripts/limits.ts";
import { findEvaluation } from "../../features/evaluations/read.ts";
import { getExperiment } from "../../features/experiments/read.ts";
import { listFindings } from "../../features/transcripts/findings.ts";
import { catchUp } from "../../features/transcripts/read.ts";
import { searchTrials } from "../../features/transcripts/search.ts";
import type { Org } from "../../platform/org.ts";
import { ButtonLink, type Column, Link, Section, Table } from "../kit/index.ts";
import type { View } from "../page/layout.tsx";
import type { PageContext } from "../page/pages.ts";
import { AddJudge, FindingsTable, Flagged } from "./findings.tsx";
import { viewOf } from "./parts.tsx";
import { HitsTable, SearchForm, searchQueryOf, Unasked } from "./search.tsx";

const TRIALS_AN_ARM = 5;

type Arm = Experiment["arms"][number];
type Answer<Page> = Arm & { page: Page };

const titleOf = ({ letter, label }: Arm) => `${letter}: ${label}`;

/** One request reads about as many unread trials over all arms as it would of one. Until all are read, none is asked. */
async function askEach<Page>(org: Org, { arms }: Experiment, ask: (id: string) => Promise<Page>) {
  const coverage: Coverage = { read_trials: 0, unread_trials: 0, cut_trials: 0 };
  let justRead = 0;
  for (const { evaluation_id, status, summary } of arms) {
    if (justRead >= TRANSCRIPT_LIMITS.trialsAtOnce) {
      coverage.unread_trials += summary.scored + summary.no_verdict;
      continue;
    }
    const own = await catchUp(org, await findEvaluation(org, evaluation_id));
    for (const key of ["read_trials", "unread_trials", "cut_trials"] as const) coverage[key] += own.coverage[key];
    // An arm that runs is always a little behind, and must not keep the others waiting for ever.
    if (isFinished({ status }) ? own.isBehind : own.coverage.unread_trials > 0)
      justRead += own.coverage.read_trials + own.coverage.unread_trials;
  }
  const answers: Answer<Page>[] = [];
  if (coverage.unread_trials === 0)
    for (const arm of arms) answers.push({ ...arm, page: await ask(arm.evaluation_id) });
  return { coverage, answers };
}

function armsView(title: string, experiment: Experiment, coverage: Coverage | null, form: Child, results: Child): View {
  const crumbs: View["crumbs"] = [
    ["Experiments", "/experiments"],
    [nameOf(experiment), `/experiments/${experiment.id}`],
  ];
  return viewOf(title, crumbs, coverage, form, results);
}

export async function armsSearchPage(c: PageContext<"/experiments/:id/search">): Promise<View> {
  const { org } = c.var;
  const [experiment, query] = [await getExperiment(org, c.req.param("id")), searchQueryOf(c)];
  const { plan } = await findEvaluation(org, experiment.arms[0]?.evaluation_id ?? "");
  const form = <SearchForm plan={plan} />;
  if (!query) return armsView("Search", experiment, null, form, <Unasked />);
  const { coverage, answers } = await askEach(org, experiment, (id) =>
    searchTrials(org, id, { ...query, cursor: undefined, limit: TRIALS_AN_ARM }),
  );
  const pathOf = ({ evaluation_id }: Arm) => `/evaluations/${evaluation_id}/search${new URL(c.req.url).search}`;
  const results = (
    <>
      <Table<Answer<SearchPage>>
        label="Hits by arm"
        rows={answers}
        columns={[
          { head: "Arm", cell: (arm) => <Link to={pathOf(arm)}>{titleOf(arm)}</Link> },
          {
            head: "Trials with the text",
            number: true,
            cell: ({ page }) => `${page.matching_trials ?? `at least ${page.items.length}`} of ${page.read_trials}`,
          },
        ]}
      />
      {answers
        .filter(({ page }) => page.items.length > 0)
        .map(({ page, ...arm }) => (
          <Section
            title={titleOf(arm)}
            id={`arm-${arm.letter}`}
            hint={describeMatches(page)}
            actions={page.next_cursor !== null && <ButtonLink to={pathOf(arm)}>All hits in {arm.letter}</ButtonLink>}
          >
            <HitsTable label={`Hits in ${arm.letter}`} rows={page.items} sought={query.text} />
          </Section>
        ))}
    </>
  );
  return armsView("Search", experiment, coverage, form, results);
}

export async function armsFindingsPage(c: PageContext<"/experiments/:id/findings">): Promise<View> {
  const { org } = c.var;
  const experiment = await getExperiment(org, c.req.param("id"));
  const { coverage, answers } = await askEach(org, experiment, (id) => listFindings(org, id, { limit: TRIALS_AN_ARM }));
  const columnOf = ({ page, ...arm }: Answer<FindingsPage>): Column<FindingKind> => {
    const countOf = (kind: FindingKind) => page.kinds.find((each) => each.kind === kind);
    return {
      head: titleOf(arm),
      number: true,
      cell: (kind) => <Flagged of={arm.evaluation_id} kind={kind} trials={countOf(kind)?.trials ?? 0} />,
      note: (kind) =>
        (countOf(kind)?.model_labelled ?? 0) > 0 && `${countOf(kind)?.model_labelled} only model-labelled`,
    };
  };
  const flagged = sum(answers.map(({ page }) => page.flagged_trials));
  const results = (
    <>
      <Section
        title="Kinds"
        id="kinds"
        hint={`Findings in ${flagged} of ${coverage.read_trials} trials. Fixed rules miss much, and no finding changes a score.`}
      >
        <div class="matrix">
          <Table<FindingKind>
            label="Kinds by arm"
            rows={FindingKind.options}
            columns={[{ head: "Kind", cell: (kind) => KIND_NAMES[kind] }, ...answers.map(columnOf)]}
          />
        </div>
      </Section>
      {answers
        .filter(({ page }) => page.items.length > 0)
        .map(({ page, ...arm }) => (
          <Section
            title={titleOf(arm)}
            id={`arm-${arm.letter}`}
            hint={describeFlagged(page)}
            actions={
              page.next_cursor !== null && (
                <ButtonLink to={`/evaluations/${arm.evaluation_id}/findings`}>All findings in {arm.letter}</ButtonLink>
              )
            }
          >
            <FindingsTable label={`Findings in ${arm.letter}`} rows={page.items} />
          </Section>
        ))}
      <AddJudge id={experiment.id} />
    </>
  );
  return armsView("Audit", experiment, coverage, null, results);
}
