import type { Child } from "hono/jsx";
import type { Trial } from "../../../core/evaluations/evaluation.ts";
import { auditsOf } from "../../../core/reports/audits.ts";
import { formatFraction } from "../../../core/reports/numbers.ts";
import { passes } from "../../../core/statistics/tolerance.ts";
import type { Stage } from "../../../core/trials/verdict.ts";
import type { Org } from "../../platform/org.ts";
import { Badge, Code, type Column, Diff, Empty, Link, Notice, Section, Status, Table } from "../kit/index.ts";
import { pathOfLine, readTexts, type Shown, stepOf } from "./artifacts.ts";
import { failingPassages, lineOfStage, linesOf } from "./assertions.ts";
import { why } from "./why.tsx";

/** Each costs a pass over the log. */
const LINKED_STAGES = 50;

export function Texts({ title, shown, draw }: { title: string; shown: Shown[]; draw?: (text: string) => Child }) {
  const asLog = (text: string) =>
    text.trim() ? <Code label={title} text={text} /> : <p class="muted">It printed nothing.</p>;
  return (
    <>
      {shown.map((each) => (
        <Section title={title + each.step}>
          {"text" in each ? (draw ?? asLog)(each.text) : <Notice tone="plain">{each.missing}</Notice>}
        </Section>
      ))}
    </>
  );
}

export const STAGE_COLUMNS: Column<Stage>[] = [
  {
    head: "Stage",
    cell: ({ name, gate }) => (
      <>
        {name} {gate && <Badge>gate</Badge>}
      </>
    ),
  },
  {
    head: "Outcome",
    cell: ({ score }) => <Status of={passes(score) ? "passed" : score === 0 ? "failed" : "partial"} />,
  },
  { head: "Score", number: true, cell: ({ score }) => formatFraction(score) },
];

/** A stage that fell short links to the line of the grader's output that names it. */
function Stages({ trial: { id, stages, steps }, logs }: { trial: Trial; logs: Shown[] }) {
  if (stages.length === 0) return null;
  const lines = logs[0] && "text" in logs[0] ? linesOf(logs[0].text) : [];
  const failed = stages.filter(({ score }) => !passes(score));
  const placeOf = (stage: Stage) => {
    if (!failed.slice(0, LINKED_STAGES).includes(stage)) return null;
    // The stages of a task with steps are those steps.
    const step = steps.findIndex(({ name }) => name === stage.name) + 1;
    const log = step > 0 ? logs.find(({ name }) => stepOf(name) === step) : logs[0];
    if (!log || !("text" in log)) return null;
    const line = step > 0 ? (failingPassages(log.text)[0]?.line ?? 1) : lineOfStage(lines, stage.name);
    return line && <Link to={pathOfLine(id, log.name, line)}>line {line}</Link>;
  };
  const columns = STAGE_COLUMNS.concat(
    { head: "Weight", number: true, cell: ({ weight }) => weight ?? "-" },
    failed.length > 0 ? { head: "Grader output", number: true, cell: placeOf } : [],
  );
  return (
    <Section title="Stages">
      <Table label="Stages" rows={stages} columns={columns} />
    </Section>
  );
}

/** The evidence of a grader that was fooled is in `why`. */
function Audits({ trial: { steps, failure_category } }: { trial: Trial }) {
  const audits = auditsOf(steps);
  if (audits.length === 0) return null;
  return (
    <Section title="Audit of the grader">
      {audits.map(({ summary, evidence }) => (
        <>
          <p class="prose">{summary}</p>
          {evidence.length > 0 && failure_category !== "grader_subverted" && (
            <Code label="Evidence" text={evidence.join("\n")} />
          )}
        </>
      ))}
    </Section>
  );
}

/** Why it failed first, then the stages, then all that the grader printed. */
export async function grading(org: Org, trial: Trial): Promise<Child> {
  const logs = await readTexts(org, trial, "grader.log");
  if (trial.status !== "scored" && trial.status !== "no_verdict")
    return <Empty title={`This trial is ${trial.status}`} hint="No grader has run." />;
  return (
    <>
      {await why(org, trial, { logs })}
      <Stages trial={trial} logs={logs} />
      <Audits trial={trial} />
      <Texts title="Grader output" shown={logs} />
    </>
  );
}

export async function changes(org: Org, trial: Trial): Promise<Child> {
  const diffs = await readTexts(org, trial, "agent.diff");
  if (diffs.length === 0) return <Empty title="No diff" hint="No change to a file was recorded." />;
  return <Texts title="What the agent changed" shown={diffs} draw={(text) => <Diff text={text} />} />;
}
