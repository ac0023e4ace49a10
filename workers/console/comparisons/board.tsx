import { z } from "zod";
import { PageQuery } from "../../../core/pages.ts";
import {
  type BoardRun,
  describeGrading,
  gradingOf,
  NO_RUNS,
  RANKED_APART,
  rankRuns,
} from "../../../core/reports/board.ts";
import { costPlotOf } from "../../../core/reports/cost-plot.ts";
import { formatInterval, formatPerTrial } from "../../../core/reports/numbers.ts";
import { BUILT_IN_SUITES, DEFAULT_SUITE, isBuiltIn } from "../../../core/suites/suite.ts";
import { findProject, listProjects } from "../../features/projects/projects.ts";
import { readBoard } from "../../features/reports/board.ts";
import { listSuites, lookUpSuite } from "../../features/suites/read.ts";
import {
  Badge,
  type Column,
  Command,
  CreateLink,
  Empty,
  Filters,
  Link,
  Notice,
  Pager,
  Section,
  Select,
  Table,
  Time,
} from "../kit/index.ts";
import { Bounded, Range } from "../kit/plots.tsx";
import { queryOf } from "../page/input.ts";
import type { View } from "../page/layout.tsx";
import type { PageContext } from "../page/pages.ts";
import { CostPlot } from "./plots.tsx";

const Query = z.object({
  suite: z.string().max(128).default(DEFAULT_SUITE),
  project: z.string().max(100).optional(),
  cursor: PageQuery.shape.cursor,
});

const COLUMNS: Column<BoardRun & { place: string }>[] = [
  { head: "#", cell: ({ place }) => <span class="muted">{place}</span> },
  {
    head: "Agent",
    cell: (run) => (
      <>
        <Link to={`/evaluations/${run.evaluation_id}`}>{run.label}</Link>{" "}
        {run.statistics.scored < run.statistics.planned && <Badge tone="warn">incomplete</Badge>}
        {describeGrading(run) && <small>{describeGrading(run)}</small>}
      </>
    ),
  },
  {
    head: "Mean reward, 95%",
    cell: ({ statistics: { mean_reward: mean, reward_bounds } }) =>
      mean ? (
        <div class="measure">
          <strong>
            <Bounded value={mean.value} bounds={reward_bounds} />
          </strong>
          <Range {...mean} />
          <span class="muted">{formatInterval(mean.interval)}</span>
        </div>
      ) : (
        <Bounded value={null} bounds={reward_bounds} />
      ),
  },
  {
    head: "Pass rate",
    number: true,
    cell: ({ statistics }) => (
      <Bounded value={statistics.pass_rate?.value ?? null} bounds={statistics.pass_rate_bounds} />
    ),
  },
  { head: "Scored", number: true, cell: ({ statistics }) => `${statistics.scored} of ${statistics.planned}` },
  { head: "No verdict", number: true, cell: ({ statistics }) => statistics.no_verdict },
  { head: "Cost a trial", number: true, cell: ({ statistics }) => formatPerTrial(statistics.usage, "cost_usd") },
  { head: "Recorded", number: true, cell: ({ created_at }) => <Time at={created_at} /> },
];

export async function boardPage(c: PageContext): Promise<View> {
  const { org } = c.var;
  const query = queryOf(c, Query);
  const project = await findProject(org, query.project);
  // The form keeps its suite when another project is chosen, which may not have it.
  const isKnown = isBuiltIn(query.suite) || (await lookUpSuite(org, project, query.suite)) !== undefined;
  const suite = isKnown ? query.suite : DEFAULT_SUITE;
  const [board, suites, projects] = await Promise.all([
    readBoard(org, { ...query, suite, limit: 50 }),
    listSuites(org, project, { limit: 100 }),
    listProjects(org, { limit: 100 }),
  ]);
  const names = new Set([
    ...BUILT_IN_SUITES.keys(),
    suite,
    ...suites.items.map(({ name }) => name).filter((name) => !isBuiltIn(name)),
  ]);
  const groups = [...Map.groupBy(rankRuns(board.items), gradingOf).values()];
  // With several sets of graders, the place 2.1 is the first of the second set.
  const runs = groups.flatMap((alike, group) =>
    alike.map((run, at) => ({ ...run, place: groups.length > 1 ? `${group + 1}.${at + 1}` : String(at + 1) })),
  );
  const lab = new URLSearchParams({ suite, project: project.slug });
  const empty = (
    <Empty title={NO_RUNS}>
      <p>A row appears when an evaluation of exactly this suite finishes.</p>
      <Command text={`assay run ${suite} --agent oracle${query.project ? ` --project ${project.slug}` : ""}`} />
    </Empty>
  );
  return {
    title: "Protocol board",
    lead: (
      <>
        Recorded runs of <code>{board.suite}</code>. They rank by the lower bound, in which a trial with no score is 0.
      </>
    ),
    actions: <CreateLink to={`/lab?${lab.toString()}`}>Run this suite</CreateLink>,
    body: (
      <>
        {!isKnown && (
          <Notice>
            The project {project.slug} has no suite "{query.suite}", so this shows {suite}.
          </Notice>
        )}
        <div class="stack">
          <Filters submit="Show">
            <Select
              name="project"
              label="Project"
              options={[...new Set([project.slug, ...projects.items.map(({ slug }) => slug)])]}
            />
            <Select name="suite" label="Suite" options={[...names]} />
          </Filters>
          <Table label="Recorded runs" rows={runs} columns={COLUMNS} empty={empty} />
          {groups.length > 1 && <p class="muted">{RANKED_APART}</p>}
          {(board.next_cursor || query.cursor) && <p class="muted">Each page ranks 50 runs, the newest first.</p>}
          <Pager next={board.next_cursor} />
        </div>
        {runs.length > 0 && (
          <Section title="Reward against cost" hint="The mean reward's lower bound, by the cost of one trial.">
            <CostPlot
              plot={costPlotOf(
                runs.map(({ place, statistics }) => ({ label: `#${place}`, statistics })),
                "cost_usd",
              )}
            />
          </Section>
        )}
      </>
    ),
  };
}
