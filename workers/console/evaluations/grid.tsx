import type { Child } from "hono/jsx";
import { z } from "zod";
import { clip } from "../../../core/encoding/text.ts";
import { PageQuery } from "../../../core/pages.ts";
import { formatFraction, formatInterval } from "../../../core/reports/numbers.ts";
import type { Report } from "../../../core/reports/report.ts";
import { findCells, Outcome, readCells } from "../../features/evaluations/cells.ts";
import type { EvaluationRow } from "../../features/evaluations/tables.ts";
import type { Org } from "../../platform/org.ts";
import { Cells, Legend, spaced, TrialBadge } from "../kit/cells.tsx";
import { ButtonLink, Empty, Field, Filters, Link, Section, Select, Table, Window } from "../kit/index.ts";
import { Mean, Range } from "../kit/plots.tsx";
import type { Figures } from "./figures.ts";
import { Count } from "./shortfall.tsx";

/** However large the evaluation, a page draws no more than this. */
const [MOST_CELLS, MOST_ROWS, FEWEST_COLUMNS] = [500, 25, 20];

const From = z.coerce.number().int().min(1).default(1);
export const GridQuery = z.object({
  task: z.string().max(256).optional(),
  outcome: Outcome.optional(),
  category: z.string().max(100).optional(),
  cursor: PageQuery.shape.cursor,
  row: From,
  repeat: From,
});
type GridQuery = z.infer<typeof GridQuery>;

/** By part of a name. A whole name means that task alone. */
export function positionsOf({ tasks }: Report, wanted = ""): number[] {
  const isWhole = tasks.some(({ name }) => name === wanted);
  const matches = (name: string) =>
    isWhole ? name === wanted : name.toLowerCase().includes(wanted.trim().toLowerCase());
  return tasks.flatMap(({ name }, position) => (matches(name) ? [position] : []));
}

const NO_MATCH = "No trial matches these filters";

async function grid(org: Org, row: EvaluationRow, report: Figures, query: GridQuery): Promise<Child> {
  const matching = positionsOf(report, query.task);
  const { repeats } = row.plan;
  const columns = Math.max(Math.floor(MOST_CELLS / Math.max(matching.length, 1)), FEWEST_COLUMNS);
  const positions = matching.slice(query.row - 1, query.row - 1 + MOST_ROWS);
  const cells = await readCells(org, row, positions, query.repeat - 1, columns);
  const rows = positions.flatMap((position, at) => {
    const task = report.tasks[position];
    return task ? [{ ...task, cells: cells[at] ?? [] }] : [];
  });
  return (
    <>
      <Table
        label="Tasks and their repeats"
        rows={rows}
        empty={<Empty title={NO_MATCH} />}
        columns={[
          {
            head: "Task",
            cell: ({ name }) => <Link to={`/evaluations/${row.id}?task=${encodeURIComponent(name)}`}>{name}</Link>,
          },
          { head: "Repeats", cell: ({ cells }) => <Cells cells={cells} /> },
          { head: "Mean reward", number: true, cell: (task) => <Mean of={task} /> },
          {
            head: "Passed",
            number: true,
            cell: ({ name, passed, scored }) =>
              report.isSummed && (
                <Count of={row.id} task={name} outcome="failed" trials={scored - passed}>
                  {passed} of {scored}
                </Count>
              ),
          },
          {
            head: "Chance to pass, 95%",
            cell: ({ pass_interval: interval, passed, scored }) =>
              interval && report.isSummed ? (
                <div class="measure">
                  <Range value={passed / scored} interval={interval} />
                  <span class="muted">{formatInterval(interval)}</span>
                </div>
              ) : (
                "-"
              ),
          },
        ]}
      />
      <div class="under">
        <Legend />
        <Window noun="Repeats" name="repeat" from={query.repeat} size={columns} total={repeats} anchor="trials" />
        <Window noun="Tasks" name="row" from={query.row} size={MOST_ROWS} total={matching.length} anchor="trials" />
      </div>
    </>
  );
}

async function list(org: Org, row: EvaluationRow, report: Report, query: GridQuery): Promise<Child> {
  const page = await findCells(org, row, {
    ...query,
    positions: positionsOf(report, query.task),
    limit: 50,
  });
  return (
    <>
      <Table
        label="Trials that match"
        rows={page}
        empty={<Empty title={NO_MATCH} />}
        columns={[
          {
            head: "Trial",
            cell: ({ id, task, repeat }) => (
              <Link to={`/trials/${id}`}>
                {task} #{repeat}
              </Link>
            ),
          },
          { head: "Outcome", cell: (trial) => <TrialBadge trial={trial} /> },
          { head: "Reward", number: true, cell: ({ reward }) => formatFraction(reward) },
          {
            head: "Why",
            cell: ({ failure_category }) => spaced(failure_category ?? ""),
            note: ({ cause }) => cause && clip(cause, 200),
          },
        ]}
      />
    </>
  );
}

/** The grid, or once an outcome or a category is asked for, a list of those trials. */
export async function trialsSection(org: Org, row: EvaluationRow, report: Figures, query: GridQuery): Promise<Child> {
  const choices = (words: readonly string[]) => [
    { value: "", label: "Any" },
    ...words.map((value) => ({ value, label: spaced(value) })),
  ];
  const categories = new Set([
    ...report.failures.map(({ category }) => category),
    ...(query.category ? [query.category] : []),
  ]);
  const isList = query.outcome || query.category;
  const filters = (
    <>
      <Filters>
        <Field name="task" label="Task" type="search" />
        <Select name="outcome" label="Outcome" options={choices(Outcome.options)} />
        <Select name="category" label="Category" options={choices([...categories])} />
      </Filters>
      {(query.task || isList) && <ButtonLink to={`/evaluations/${row.id}`}>Clear</ButtonLink>}
    </>
  );
  return (
    <Section
      title="Trials"
      id="trials"
      hint={isList ? "Each opens on why it ended so." : "Each square opens its trial."}
      actions={filters}
    >
      {await (isList ? list : grid)(org, row, report, query)}
    </Section>
  );
}
