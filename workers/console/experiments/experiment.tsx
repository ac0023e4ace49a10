import { plural } from "../../../core/encoding/text.ts";
import type { TaskTally } from "../../../core/evaluations/statistics.ts";
import { type Experiment, ExperimentFormat, isOver } from "../../../core/experiments/experiment.ts";
import {
  armsSection,
  describeSaving,
  describeSize,
  nameOf,
  pairsSection,
  plotOf,
  warningsOf,
} from "../../../core/experiments/outline.ts";
import type { Section as Figures } from "../../../core/reports/outline.ts";
import { sum } from "../../../core/statistics/intervals.ts";
import { publicPool } from "../../features/evaluations/read.ts";
import { readExperimentReport } from "../../features/experiments/read.ts";
import { CostPlot } from "../comparisons/plots.tsx";
import { obstacleTo, resumeNotice } from "../evaluations/resume.tsx";
import { Count } from "../evaluations/shortfall.tsx";
import {
  ButtonLink,
  Can,
  type Column,
  Facts,
  Fold,
  Link,
  Notice,
  Press,
  Section,
  Status,
  Table,
  Time,
} from "../kit/index.ts";
import { queryOf } from "../page/input.ts";
import type { View } from "../page/layout.tsx";
import type { PageContext } from "../page/pages.ts";
import { runnerNotice } from "../runners/notice.tsx";
import { GridQuery, gridSection } from "./grid.tsx";
import { sideBySide } from "./side-by-side.tsx";

/** The evaluations that a resume would continue. */
export function openArms({ arms }: Experiment): string[] {
  return arms.filter(({ summary }) => summary.scored < summary.planned).map(({ evaluation_id }) => evaluation_id);
}

function Actions({ experiment, mayResume }: { experiment: Experiment; mayResume: boolean }) {
  const { id, arms, status } = experiment;
  const open = sum(arms.map(({ summary }) => summary.planned - summary.scored));
  return (
    <Can scope="write">
      {!isOver(experiment) && (
        <Press action={`/experiments/${id}/cancel`} kind="danger" confirm="Cancel the trials that have not finished?">
          Cancel
        </Press>
      )}
      {isOver(experiment) && open > 0 && mayResume && (
        <Press action={`/experiments/${id}/resume`} kind={status === "settled" ? "normal" : "primary"}>
          Resume {plural(open, "trial")}
        </Press>
      )}
    </Can>
  );
}

type Row = Figures["rows"][number];

const columnsOf = ({ columns }: Figures) =>
  columns.map((head, at): Column<Row> => ({ head, cell: ({ cells }) => cells[at] }));

/** The report's own table, with links to each arm's evaluation and to its trials that fell short. */
function Arms({ of, experiment, tallies }: { of: Figures; experiment: Experiment; tallies: TaskTally[][] }) {
  const rows = of.rows.flatMap((row) => {
    const at = experiment.arms.findIndex(({ letter }) => letter === row.cells[0]);
    const [arm, failed] = [experiment.arms[at], sum((tallies[at] ?? []).map(({ scored, passed }) => scored - passed))];
    return arm ? { ...row, ...arm, failed } : [];
  });
  type Arm = (typeof rows)[number];
  const columns: Column<Arm>[] = columnsOf(of);
  return (
    <Table<Arm>
      label={of.title}
      rows={rows}
      columns={columns.with(1, {
        head: "Agent",
        cell: ({ evaluation_id, label }) => <Link to={`/evaluations/${evaluation_id}`}>{label}</Link>,
        note: ({ evaluation_id, failed, summary: { no_verdict } }) => (
          <>
            <Count of={evaluation_id} outcome="failed" trials={failed}>
              {failed} failed
            </Count>
            {no_verdict > 0 && (
              <>
                ,{" "}
                <Count of={evaluation_id} outcome="no_verdict" trials={no_verdict}>
                  {no_verdict} with no verdict
                </Count>
              </>
            )}
          </>
        ),
      })}
    />
  );
}

export async function experimentPage(c: PageContext<"/experiments/:id">): Promise<View> {
  const { org } = c.var;
  const query = queryOf(c, GridQuery);
  const { report, arms, tallies } = await readExperimentReport(org, c.req.param("id"));
  const { experiment } = report;
  const { id, project, created_at, tags } = experiment;
  const [ranking, pairs, plot] = [armsSection(report), pairsSection(report), plotOf(report)];
  const opened = await sideBySide(org, report, arms, query);
  const runner = isOver(experiment) || !arms[0] ? null : await runnerNotice(c, publicPool(arms[0].plan.pool));
  const obstacle = isOver(experiment) ? await obstacleTo(org, openArms(experiment)) : null;
  return {
    title: nameOf(experiment),
    badge: <Status of={experiment.status} />,
    crumbs: [["Experiments", "/experiments"]],
    lead: (
      <>
        {describeSize(experiment)} · project {project} · started <Time at={created_at} />
      </>
    ),
    actions: (
      <>
        <ButtonLink to={`/experiments/${id}/search`}>Search</ButtonLink>
        <ButtonLink to={`/experiments/${id}/findings`}>Audit</ButtonLink>
        <Actions experiment={experiment} mayResume={!obstacle} />
      </>
    ),
    // A refresh would read both trajectories again.
    fixed: opened !== null,
    live: !isOver(experiment),
    body: (
      <>
        {runner && <div id="runner">{runner}</div>}
        {obstacle && (await resumeNotice(c, "/experiments", id, obstacle))}
        <div class="stack" id="verdict">
          <Notice tone={report.winner ? "good" : "info"}>
            {[report.sentence, ...describeSaving(report)].join(" ")}
          </Notice>
          {warningsOf(report).map((warning) => (
            <Notice tone="warn">{warning}</Notice>
          ))}
        </div>
        <Section title={ranking.title} id="arms" hint={ranking.note}>
          <Arms of={ranking} experiment={experiment} tallies={tallies} />
          {experiment.arms.length > 2 && (
            <Fold title={pairs.title}>
              <Table label={pairs.title} rows={pairs.rows} columns={columnsOf(pairs)} />
            </Fold>
          )}
        </Section>
        <Section
          title={plot.title}
          id="plot"
          hint="The mean reward's lower bound and its 95% interval, by what one trial takes."
        >
          <CostPlot plot={plot} />
        </Section>
        {await gridSection(org, { report, arms, tallies }, query, opened?.trialIds ?? [])}
        {opened?.section}
        <Section title="Details" id="details">
          <div class="card">
            <Facts
              of={{
                Id: <code>{id}</code>,
                Tags: tags?.join(", "),
                "Stops early": experiment.stop_early ? "Once one arm beats every other" : "No",
                Report: (
                  <div class="row">
                    {ExperimentFormat.options.map((format) => (
                      <a href={`/api/v1/experiments/${id}/report?format=${format}&org=${c.req.param("org")}`}>
                        {format}
                      </a>
                    ))}
                  </div>
                ),
              }}
            />
          </div>
        </Section>
      </>
    ),
  };
}
