import { labelOf } from "../../../core/agents/spec.ts";
import { describeLeftOut, describeSources } from "../../../core/benchmarks/source.ts";
import { plural } from "../../../core/encoding/text.ts";
import { isCutRegrade, isFinished, titleOf } from "../../../core/evaluations/evaluation.ts";
import { formatAmount } from "../../../core/reports/numbers.ts";
import { CANCEL_REASONS, describeImported, describeKept } from "../../../core/reports/outline.ts";
import { type Report, ReportFormat } from "../../../core/reports/report.ts";
import { findEvaluation } from "../../features/evaluations/read.ts";
import {
  ButtonLink,
  Can,
  Code,
  Command,
  Facts,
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
import { activitySection } from "./activity.tsx";
import { readFigures } from "./figures.ts";
import { Failures, Funnels, Headline, Repeats } from "./findings.tsx";
import { GridQuery, positionsOf, trialsSection } from "./grid.tsx";
import { describeHistory } from "./history.ts";
import { historySection, REGRADE_ELSEWHERE, RegradeSome } from "./line.tsx";
import { obstacleTo, ranInTerminal, resumeNotice } from "./resume.tsx";

type ActionsProps = Pick<Report, "evaluation"> & { wasPrivate: boolean; mayResume: boolean };

function Actions({ evaluation, wasPrivate, mayResume }: ActionsProps) {
  const { id, summary, current_id } = evaluation;
  if (!isFinished(evaluation)) {
    return (
      <Can scope="write">
        <Press action={`/evaluations/${id}/cancel`} kind="danger" confirm="Cancel the trials that have not finished?">
          Cancel
        </Press>
      </Can>
    );
  }
  if (evaluation.imported) return <ButtonLink to={`/compare?candidate=${id}`}>Compare</ButtonLink>;
  if (current_id !== id) {
    return (
      <ButtonLink to={`/evaluations/${current_id}`} kind="primary">
        Current results
      </ButtonLink>
    );
  }
  return (
    <>
      <ButtonLink to={`/compare?candidate=${id}`}>Compare</ButtonLink>
      <Can scope="write">
        <Press
          action={`/evaluations/${id}/regrade`}
          confirm={`Grade the stored work again with each task's latest grader? No agent runs.${wasPrivate ? ` ${REGRADE_ELSEWHERE}` : ""}`}
        >
          Regrade
        </Press>
        {mayResume && (
          <Press action={`/evaluations/${id}/resume`} kind="primary">
            {isCutRegrade(evaluation)
              ? "Finish the regrade"
              : `Resume ${plural(summary.planned - summary.scored, "trial")}`}
          </Press>
        )}
      </Can>
    </>
  );
}

function Details({ evaluation, tasks, slug }: Pick<Report, "evaluation" | "tasks"> & { slug: string }) {
  const { id, agent, pool, network, seed, concurrency, max_cost_usd, finished_at, imported } = evaluation;
  const sources = describeSources(tasks).join("\n");
  return (
    <Section title="Details" id="details">
      <div class="card">
        <Facts
          of={{
            Id: <code>{id}</code>,
            Tags: evaluation.tags?.join(", "),
            Agent: imported ? (
              labelOf(agent)
            ) : Object.keys(agent).length > 1 ? (
              <Code label="The agent's settings" text={JSON.stringify(agent, null, 2)} />
            ) : (
              agent.name
            ),
            Source: sources ? <Code label="Where the tasks came from" text={sources} /> : null,
            ...(!imported && {
              Pool: pool,
              Network: network === "none" ? "None but the allowed hosts" : "As each task declares",
              Seed: seed,
            }),
            Concurrency: concurrency,
            Budget: max_cost_usd && formatAmount("cost_usd", max_cost_usd),
            Finished: finished_at && <Time at={finished_at} />,
            Report: (
              <div class="row">
                {ReportFormat.options.map((format) => (
                  <a href={`/api/v1/evaluations/${id}/report?format=${format}&org=${slug}`}>{format}</a>
                ))}
              </div>
            ),
            Evidence:
              isFinished(evaluation) && !imported ? (
                <Command text={`assay export ${id} --out evidence && assay verify evidence`} />
              ) : null,
          }}
        />
      </div>
    </Section>
  );
}

export async function evaluationPage(c: PageContext<"/evaluations/:id">): Promise<View> {
  const { org } = c.var;
  const query = queryOf(c, GridQuery);
  const row = await findEvaluation(org, c.req.param("id"));
  const report = await readFigures(c, row);
  const { evaluation, statistics } = report;
  const { project, repeats, created_at, summary, cancel_reason, pool, left_out } = evaluation;
  const runner = isFinished(row) ? null : await runnerNotice(c, pool);
  const isOpen =
    isFinished(row) &&
    !row.supersededBy &&
    !evaluation.imported &&
    (isCutRegrade(evaluation) || summary.scored < summary.planned);
  const [obstacle, wasPrivate, history] = await Promise.all([
    isOpen ? obstacleTo(org, [row.id]) : null,
    ranInTerminal(org, row),
    describeHistory(org, evaluation),
  ]);
  const [only, second] = report.tasks;
  return {
    title: `${titleOf(evaluation)} on ${only && !second ? only.name : plural(statistics.tasks, "task")}`,
    badge: <Status of={row.status} />,
    crumbs: [["Evaluations", "/evaluations"]],
    lead: (
      <>
        {plural(repeats, "repeat")} · project {project} · {evaluation.imported ? "imported" : "started"}{" "}
        <Time at={created_at} />
        {evaluation.experiment && (
          <>
            {" "}
            · an arm of <Link to={`/experiments/${evaluation.experiment.id}`}>an experiment</Link>
          </>
        )}
        {history && (
          <>
            {" "}
            · <a href="#history">{history}</a>
          </>
        )}
      </>
    ),
    actions: (
      <>
        <ButtonLink to={`/evaluations/${row.id}/search`}>Search</ButtonLink>
        <ButtonLink to={`/evaluations/${row.id}/findings`}>Audit</ButtonLink>
        <Actions evaluation={evaluation} wasPrivate={wasPrivate} mayResume={isOpen && !obstacle} />
      </>
    ),
    live: !isFinished(row),
    body: (
      <>
        {runner && <div id="runner">{runner}</div>}
        {evaluation.imported && (
          <Notice id="imported" tone="warn">
            {describeImported(evaluation.imported).join(" ")}
          </Notice>
        )}
        {cancel_reason && (
          <Notice id="cancelled" tone="warn">
            {CANCEL_REASONS[cancel_reason]}
          </Notice>
        )}
        {obstacle && (await resumeNotice(c, "/evaluations", row.id, obstacle))}
        {row.supersededBy && (
          <Notice id="superseded" tone="warn">
            This run has been resumed or regraded. These are its results as they stood before.
          </Notice>
        )}
        {row.keptScores > 0 && (
          <Notice id="kept" tone="warn">
            {describeKept(row.keptScores)}
          </Notice>
        )}
        {left_out && (
          <Notice id="left-out" tone="warn">
            <p>
              {describeLeftOut(left_out)}. <a href="#left-out-tasks">See why</a>.
            </p>
          </Notice>
        )}
        <div id="headline">
          <Headline report={report} />
        </div>
        {await activitySection(org, row)}
        {await trialsSection(org, row, report, query)}
        {report.isSummed && (report.failures.length > 0 || (repeats > 1 && statistics.scored > 0)) && (
          <div class="columns" id="findings">
            <Failures report={report} />
            <Repeats report={report} />
          </div>
        )}
        <Funnels
          id={row.id}
          tasks={positionsOf(report, query.task).flatMap((position) => report.tasks[position] ?? [])}
        />
        {left_out && (
          <Section title="Left out" id="left-out-tasks" hint="These tasks could not be read. They are in no figure.">
            <Table
              label="Tasks left out"
              rows={left_out}
              columns={[
                { head: "Task", cell: ({ name }) => name },
                { head: "Why", cell: ({ reason }) => <span class="prose">{reason}</span> },
              ]}
            />
          </Section>
        )}
        <RegradeSome report={report} wasPrivate={wasPrivate} />
        {await historySection(org, evaluation)}
        <Details evaluation={evaluation} tasks={report.tasks} slug={c.req.param("org") ?? ""} />
      </>
    ),
  };
}
