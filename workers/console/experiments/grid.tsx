import type { Child } from "hono/jsx";
import { z } from "zod";
import { summarize } from "../../../core/evaluations/plan.ts";
import { type Cell, readCells } from "../../features/evaluations/cells.ts";
import type { readExperimentReport } from "../../features/experiments/read.ts";
import type { Org } from "../../platform/org.ts";
import { MeanOf } from "../evaluations/shortfall.tsx";
import { Cells, Legend } from "../kit/cells.tsx";
import { Section, Table, useVisit, Window } from "../kit/index.ts";
import { withQuery } from "../kit/visit.ts";

const [MOST_ROWS, MOST_REPEATS] = [25, 10];

const Step = z.coerce.number().int().min(1).optional();
const From = Step.unwrap().default(1);
const File = z.string().max(256).optional();
/** An arm's letter and the number of its trial, which a resume leaves as they are. */
const Place = z
  .string()
  .regex(/^[A-Z]\d{1,9}$/)
  .optional();

export const GridQuery = z.object({
  row: From,
  repeat: From,
  left: Place,
  right: Place,
  left_file: File,
  right_file: File,
  left_step: Step,
  right_step: Step,
});
export type GridQuery = z.infer<typeof GridQuery>;

/** For a side that shows another trial. */
export const fromStart = (side: string) => ({ [`${side}_file`]: undefined, [`${side}_step`]: undefined });

function Squares({ letter, cells, opened }: { letter: string; cells: Cell[]; opened: string[] }) {
  const { url } = useVisit();
  const fresh = { right: undefined, ...fromStart("left"), ...fromStart("right") };
  const hrefOf = ({ index }: Cell) => `${withQuery(url, { ...fresh, left: letter + index })}#side-by-side`;
  return <Cells cells={cells} current={opened} hrefOf={hrefOf} />;
}

export async function gridSection(
  org: Org,
  { report: { experiment, tasks }, arms, tallies }: Awaited<ReturnType<typeof readExperimentReport>>,
  query: GridQuery,
  opened: string[],
): Promise<Child> {
  const shown = tasks.slice(query.row - 1, query.row - 1 + MOST_ROWS);
  const positions = shown.map(({ position }) => position);
  const cells = await Promise.all(arms.map((arm) => readCells(org, arm, positions, query.repeat - 1, MOST_REPEATS)));
  type Row = { name: string; position: number; at: number };
  const columns = experiment.arms.map(({ letter, label, evaluation_id }, arm) => ({
    head: `${letter}: ${label}`,
    cell: ({ name, position, at }: Row) => (
      <div class="measure">
        <Squares letter={letter} cells={cells[arm]?.[at] ?? []} opened={opened} />
        <MeanOf
          of={evaluation_id}
          task={name}
          summary={summarize(tallies[arm]?.slice(position, position + 1) ?? [], experiment.repeats, false)}
        />
      </div>
    ),
  }));
  return (
    <Section
      title="Tasks"
      id="tasks"
      hint="Those that separate the arms come first. A square opens its trajectory beside another arm's."
    >
      <div class="matrix">
        <Table
          label="Tasks by arms"
          rows={shown.map(({ name, position }, at): Row => ({ name, position, at }))}
          columns={[{ head: "Task", cell: ({ name }) => name }, ...columns]}
        />
      </div>
      <div class="under">
        <Legend />
        <Window
          noun="Repeats"
          name="repeat"
          from={query.repeat}
          size={MOST_REPEATS}
          total={experiment.repeats}
          anchor="tasks"
        />
        <Window noun="Tasks" name="row" from={query.row} size={MOST_ROWS} total={tasks.length} anchor="tasks" />
      </div>
    </Section>
  );
}
