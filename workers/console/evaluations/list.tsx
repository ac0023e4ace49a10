import { z } from "zod";
import { plural } from "../../../core/encoding/text.ts";
import { Evaluation, type EvaluationListing, isFinished, titleOf } from "../../../core/evaluations/evaluation.ts";
import { PageQuery } from "../../../core/pages.ts";
import { listEvaluations } from "../../features/evaluations/read.ts";
import { ButtonLink, type Column, CreateLink, Empty, Link, Status, Table, Tabs, Time } from "../kit/index.ts";
import { Bar } from "../kit/plots.tsx";
import { queryOf } from "../page/input.ts";
import type { View } from "../page/layout.tsx";
import type { PageContext } from "../page/pages.ts";
import { describeHistory } from "./history.ts";
import { Count, MeanOf } from "./shortfall.tsx";

const Query = z.object({ cursor: PageQuery.shape.cursor, status: Evaluation.shape.status.optional() });

/** Those that a run's history has too. */
export const FIGURES: Column<EvaluationListing>[] = [
  { head: "Status", cell: ({ status }) => <Status of={status} /> },
  {
    head: "Mean reward",
    cell: ({ id, summary }) => (
      <div class="measure">
        <Bar
          parts={[
            [summary.reward_bounds.low, "good"],
            [summary.reward_bounds.high - summary.reward_bounds.low, "plain"],
          ]}
        />
        <MeanOf of={id} summary={summary} />
      </div>
    ),
  },
  { head: "Scored", number: true, cell: ({ summary }) => `${summary.scored} of ${summary.planned}` },
  {
    head: "No verdict",
    number: true,
    cell: ({ id, summary }) => <Count of={id} outcome="no_verdict" trials={summary.no_verdict} />,
  },
];

export const STARTED: Column<EvaluationListing> = {
  head: "Started",
  number: true,
  cell: ({ created_at }) => <Time at={created_at} />,
};

const COLUMNS: Column<EvaluationListing & { history: string | null }>[] = [
  {
    head: "Evaluation",
    cell: ({ id, kind, history, ...named }) => (
      <Link to={`/evaluations/${id}`}>
        {titleOf(named)}
        {kind !== "run" && !history && ` (${kind})`}
      </Link>
    ),
    note: ({ id, history }) => (
      <>
        <code>{id}</code>
        {history && ` · ${history}`}
      </>
    ),
  },
  ...FIGURES,
  {
    head: "Size",
    cell: ({ task_count, repeats }) => (
      <span class="nowrap">
        {plural(task_count, "task")} × {repeats}
      </span>
    ),
  },
  { head: "Project", cell: ({ project }) => project },
  STARTED,
];

export async function evaluationList(c: PageContext): Promise<View> {
  const query = queryOf(c, Query);
  const { items, next_cursor } = await listEvaluations(c.var.org, { ...query, current: true, limit: 25 });
  const rows = await Promise.all(
    items.map(async (each) => ({ ...each, history: await describeHistory(c.var.org, each) })),
  );
  const tabs = Evaluation.shape.status.options.map((status) => ({
    label: status.replace(/^./, (first) => first.toUpperCase()),
    to: `/evaluations?status=${status}`,
    current: status === query.status,
  }));
  const empty = query.status ? (
    <Empty title={`No evaluation is ${query.status}`} />
  ) : (
    <Empty title="No recorded runs">
      <p>An evaluation runs tasks with one agent, and keeps the signed result of every trial.</p>
      <div class="row">
        <ButtonLink to="/start">Run your first trial</ButtonLink>
      </div>
    </Empty>
  );
  return {
    title: "Evaluations",
    live: !items.every(isFinished),
    actions: <CreateLink to="/lab">New run</CreateLink>,
    body: (
      <div class="stack" id="list">
        <Tabs label="Status" tabs={[{ label: "All", to: "/evaluations", current: !query.status }, ...tabs]} />
        <Table label="Evaluations" rows={{ items: rows, next_cursor }} columns={COLUMNS} empty={empty} />
      </div>
    ),
  };
}
