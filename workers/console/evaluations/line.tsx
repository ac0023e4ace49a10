import { type EvaluationListing, isFinished } from "../../../core/evaluations/evaluation.ts";
import type { Report } from "../../../core/reports/report.ts";
import { listEvaluations } from "../../features/evaluations/read.ts";
import type { Org } from "../../platform/org.ts";
import { Badge, Button, Can, Choices, type Column, Form, Link, Section, Table } from "../kit/index.ts";
import { FIGURES, STARTED } from "./list.tsx";

const SHOWN = 25;

export async function historySection(org: Org, { id, line_id, current_id }: Report["evaluation"]) {
  if (line_id === current_id) return null;
  const { items, next_cursor } = await listEvaluations(org, { line: id, limit: SHOWN });
  const hint = `This run, its resumes and its regrades${next_cursor ? `: the newest ${items.length}` : ", newest first"}.`;
  const first: Column<EvaluationListing> = {
    head: "Evaluation",
    cell: (each) => (
      <>
        {each.id === id ? <strong>{each.kind}</strong> : <Link to={`/evaluations/${each.id}`}>{each.kind}</Link>}{" "}
        {each.id === current_id && <Badge tone="info">current</Badge>}
      </>
    ),
    note: (each) => <code>{each.id}</code>,
  };
  return (
    <Section title="History" id="history" hint={hint}>
      <Table label="History" rows={items} columns={[first, ...FIGURES, STARTED]} />
    </Section>
  );
}

/** For a run that brought its own runner. */
export const REGRADE_ELSEWHERE =
  "It runs on the org's runners, not in your terminal. If a grader needs a variable, first start one that has it: assay runner --allow-env NAME";

export function RegradeSome({ report: { evaluation, tasks }, wasPrivate }: { report: Report; wasPrivate: boolean }) {
  const { id, current_id } = evaluation;
  const names = [...new Set(tasks.map(({ name }) => name))];
  if (!isFinished(evaluation) || current_id !== id || names.length < 2 || evaluation.imported) return null;
  return (
    <Can scope="write">
      <Form action={`/evaluations/${id}/regrade-some`} fold="Regrade some tasks">
        <Choices name="only" label="Tasks" hint="Each gets its latest grader. No agent runs." many options={names} />
        {wasPrivate && <p class="muted">{REGRADE_ELSEWHERE}</p>}
        <Button>Regrade these tasks</Button>
      </Form>
    </Can>
  );
}
