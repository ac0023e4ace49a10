import type { Child } from "hono/jsx";
import { z } from "zod";
import { labelOf } from "../../../core/agents/spec.ts";
import { plural } from "../../../core/encoding/text.ts";
import type { Comparison } from "../../../core/evaluations/comparison.ts";
import { isFinished } from "../../../core/evaluations/evaluation.ts";
import { costPlotOf } from "../../../core/reports/cost-plot.ts";
import {
  formatChange,
  formatEstimate,
  formatFraction,
  formatMean,
  formatPerTrial,
  formatTime,
} from "../../../core/reports/numbers.ts";
import { describeCounts } from "../../../core/reports/outline.ts";
import { type Cell, readCells } from "../../features/evaluations/cells.ts";
import { findEvaluation, listEvaluations } from "../../features/evaluations/read.ts";
import { compareEvaluations } from "../../features/reports/compare.ts";
import type { Org } from "../../platform/org.ts";
import { Cells, spaced } from "../kit/cells.tsx";
import {
  Badge,
  ButtonLink,
  Empty,
  Facts,
  Filters,
  Link,
  Notice,
  Section,
  Select,
  Table,
  Window,
} from "../kit/index.ts";
import { queryOf } from "../page/input.ts";
import type { View } from "../page/layout.tsx";
import type { PageContext } from "../page/pages.ts";
import { CostPlot, DifferencePlot } from "./plots.tsx";

const Id = z.string().max(100).optional();
const Query = z.object({ baseline: Id, candidate: Id, row: z.coerce.number().int().min(1).default(1) });
const TONES = { better: "good", worse: "bad", no_detectable_difference: "info", not_comparable: "plain" } as const;
const [MOST_ROWS, MOST_REPEATS] = [25, 10];

function Side({ letter, side }: { letter: string; side: Comparison["baseline"] }) {
  const { evaluation_id, agent, statistics } = side;
  return (
    <div class="card stack">
      <h2>
        {letter}: <Link to={`/evaluations/${evaluation_id}`}>{agent}</Link>
      </h2>
      <Facts
        of={{
          "Mean reward": formatEstimate(statistics.mean_reward, statistics.reward_bounds),
          "Pass rate": formatEstimate(statistics.pass_rate, statistics.pass_rate_bounds),
          "Cost a trial": formatPerTrial(statistics.usage, "cost_usd"),
          "Time a trial": formatPerTrial(statistics.usage, "duration_ms"),
          Trials: describeCounts(statistics),
        }}
      />
    </div>
  );
}

function Repeats({ reward, cells }: { reward: number; cells: Cell[] }) {
  return (
    <div class="measure">
      {formatFraction(reward)}
      <Cells cells={cells} />
    </div>
  );
}

async function flips(org: Org, { baseline, candidate, flipped }: Comparison, from: number): Promise<Child> {
  const shown = flipped.slice(from - 1, from - 1 + MOST_ROWS);
  const [a, b] = await Promise.all([
    findEvaluation(org, baseline.evaluation_id),
    findEvaluation(org, candidate.evaluation_id),
  ]);
  // A flip has the candidate's name for the task. The baseline may know the same version by another.
  const inB = shown.map(({ task }) => b.plan.tasks.findIndex(({ name }) => name === task));
  const inA = inB.map((at) => {
    const same = a.plan.tasks.filter(({ digest }) => digest === b.plan.tasks[at]?.digest);
    const twin = same.find(({ name }) => name === b.plan.tasks[at]?.name) ?? same[0];
    return twin ? a.plan.tasks.indexOf(twin) : 0;
  });
  const [left, right] = await Promise.all([
    readCells(org, a, inA, 0, MOST_REPEATS),
    readCells(org, b, inB, 0, MOST_REPEATS),
  ]);
  return (
    <Section title="Flipped tasks" hint="They pass more than half of their trials in one run only.">
      <Table
        label="Flipped tasks"
        rows={shown.map((flip, at) => ({ ...flip, left: left[at] ?? [], right: right[at] ?? [] }))}
        empty={<Empty title="No task flipped" />}
        columns={[
          { head: "Task", cell: ({ task }) => task },
          {
            head: "Change",
            cell: ({ to }) =>
              to === "pass" ? <Badge tone="good">now passes</Badge> : <Badge tone="bad">now fails</Badge>,
          },
          { head: `A: ${baseline.agent}`, cell: (flip) => <Repeats reward={flip.baseline} cells={flip.left} /> },
          { head: `B: ${candidate.agent}`, cell: (flip) => <Repeats reward={flip.candidate} cells={flip.right} /> },
        ]}
      />
      <Window noun="Tasks" name="row" from={from} size={MOST_ROWS} total={flipped.length} />
    </Section>
  );
}

function LeftOut({ left_out }: Pick<Comparison, "left_out">) {
  const names = (tasks: (string | { task: string })[]) =>
    tasks.map((each) => (typeof each === "string" ? each : each.task)).join(", ") || null;
  const reasons = {
    "Versions differ": names(left_out.unlike_versions),
    "Only in A": names(left_out.only_in_baseline),
    "Only in B": names(left_out.only_in_candidate),
    "Not scored in both": names(left_out.unscored),
  };
  return Object.values(reasons).some(Boolean) ? (
    <Section title="Left out">
      <div class="card">
        <Facts of={reasons} />
      </div>
    </Section>
  ) : null;
}

async function findings(org: Org, comparison: Comparison, from: number): Promise<Child> {
  const { baseline, candidate, verdict, difference, sentence, warnings, paired_tasks } = comparison;
  return (
    <>
      {warnings.map((warning) => (
        <Notice tone="warn">{warning}</Notice>
      ))}
      <div class="columns">
        <Section
          title="Paired difference"
          hint={`In mean reward, over ${plural(paired_tasks, "task")}, with its 95% interval.`}
        >
          <div class="card stack">
            <p class="row">
              {difference && <strong class="figure">{formatChange(difference.value)}</strong>}
              <Badge tone={TONES[verdict]}>{spaced(verdict)}</Badge>
              {comparison.fell_on_these_tasks && verdict !== "worse" && <Badge tone="bad">fell on these tasks</Badge>}
            </p>
            {difference && <DifferencePlot difference={difference} tone={TONES[verdict]} />}
            <p>{sentence}</p>
          </div>
        </Section>
        <Section title="Reward against cost" hint="The mean reward's lower bound, by the cost of one trial.">
          <CostPlot
            plot={costPlotOf(
              [
                { ...baseline, label: "A" },
                { ...candidate, label: "B" },
              ],
              "cost_usd",
            )}
          />
        </Section>
      </div>
      <div class="columns">
        <Side letter="A" side={baseline} />
        <Side letter="B" side={candidate} />
      </div>
      {await flips(org, comparison, from)}
      <LeftOut left_out={comparison.left_out} />
    </>
  );
}

export async function comparePage(c: PageContext): Promise<View> {
  const { org } = c.var;
  const { baseline, candidate, row } = queryOf(c, Query);
  const recent = (await listEvaluations(org, { limit: 50 })).items.filter(isFinished);
  const listed = recent.map(({ id, agent, task_count, summary, created_at }) => ({
    value: id,
    label: `${labelOf(agent)} · ${plural(task_count, "task")} · ${formatMean(summary)} · ${formatTime(created_at)}`,
  }));
  const older = [...new Set([baseline, candidate])].flatMap((id) =>
    id && !recent.some((each) => each.id === id) ? [id] : [],
  );
  const newer = candidate ?? recent.find(({ id }) => id !== baseline)?.id;
  const earlier = recent.find(({ id }) => newer && id < newer) ?? recent.find(({ id }) => id !== newer);
  const view = { title: "Compare", lead: "Two evaluations, paired task by task." };
  if (!(baseline && candidate) && listed.length + older.length < 2) {
    const body = (
      <Empty title="Nothing to compare yet">
        <p>It takes two finished evaluations that share a task.</p>
        <div class="row">
          <ButtonLink to="/lab">Open the Lab</ButtonLink>
        </div>
      </Empty>
    );
    return { ...view, body };
  }
  return {
    ...view,
    body: (
      <>
        <div class="pair">
          <Filters submit="Compare">
            <Select name="baseline" label="A: baseline" options={[...listed, ...older]} value={earlier?.id} />
            <Select name="candidate" label="B: candidate" options={[...listed, ...older]} value={newer} />
          </Filters>
        </div>
        {baseline && candidate ? (
          await findings(org, await compareEvaluations(org, baseline, candidate), row)
        ) : (
          <Empty title="Choose two runs">
            <p>You will see whether B is better than A, what each cost, and which tasks flipped.</p>
          </Empty>
        )}
      </>
    ),
  };
}
