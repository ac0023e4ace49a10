import { plural } from "../../../core/encoding/text.ts";
import type { Estimate } from "../../../core/evaluations/statistics.ts";
import { formatInterval, formatPerTrial, formatTotal } from "../../../core/reports/numbers.ts";
import type { Report, TaskReport } from "../../../core/reports/report.ts";
import type { Bounds } from "../../../core/statistics/bounds.ts";
import { spaced } from "../kit/cells.tsx";
import { Badge, Section, Stats, Table, useVisit, withQuery } from "../kit/index.ts";
import { Bar, Bounded, Range } from "../kit/plots.tsx";
import type { Figures } from "./figures.ts";
import { Count, Shortfall } from "./shortfall.tsx";

const [MOST_FUNNELS, MOST_STAGES] = [4, 25];

function estimateOf(label: string, estimate: Estimate | null, bounds: Bounds) {
  const note = estimate ? (
    <>
      <Range {...estimate} />
      95%: {formatInterval(estimate.interval)}
    </>
  ) : (
    "No trial is scored"
  );
  return { label, value: <Bounded value={estimate?.value ?? null} bounds={bounds} />, note };
}

export function Headline({ report: { statistics, evaluation, isSummed } }: { report: Figures }) {
  const { planned, scored, passed, no_verdict, cancelled, usage } = statistics;
  const { url } = useVisit();
  const mean = estimateOf("Mean reward", statistics.mean_reward, statistics.reward_bounds);
  if (!isSummed) {
    const rest = {
      label: "Pass rate, cost and time",
      value: "…",
      note: <a href={withQuery(url, { sums: "now" })}>Being summed</a>,
    };
    return <Stats of={[mean, { label: "Scored", value: `${scored} of ${planned}` }, rest]} />;
  }
  const parts = (
    <Bar
      parts={[
        [passed / planned, "good"],
        [(scored - passed) / planned, "bad"],
        [no_verdict / planned, "plain"],
      ]}
    />
  );
  const total = (label: string, measure: "cost_usd" | "tokens" | "duration_ms") => {
    const [value, covered] = formatTotal(statistics, measure).split(/ \(|\)/);
    const each = `${formatPerTrial(usage, measure)} a trial`;
    return {
      label,
      value: usage[measure] === null ? <span class="muted">{value}</span> : value,
      note: usage[measure] === null ? "None was reported" : covered ? `${each}, known for ${covered}` : each,
    };
  };
  return (
    <Stats
      of={[
        mean,
        estimateOf("Pass rate", statistics.pass_rate, statistics.pass_rate_bounds),
        {
          label: "Scored",
          value: `${scored} of ${planned}`,
          note: (
            <>
              {parts}
              <Count of={evaluation.id} outcome="failed" trials={scored - passed}>
                {scored - passed} failed
              </Count>
              {no_verdict > 0 && (
                <>
                  ,{" "}
                  <Shortfall of={evaluation.id} outcome="no_verdict">
                    {no_verdict} with no verdict
                  </Shortfall>
                </>
              )}
              {cancelled > 0 && `, ${cancelled} cancelled`}
            </>
          ),
        },
        total("Cost", "cost_usd"),
        total("Tokens", "tokens"),
        total("Time in trials", "duration_ms"),
      ]}
    />
  );
}

export function Failures({ report: { failures, statistics, evaluation } }: { report: Report }) {
  if (failures.length === 0) return null;
  return (
    <Section title="Failure categories" id="failures" hint="A trial with no verdict is 0 only in the lower bound.">
      <Table
        label="Failure categories"
        rows={failures}
        columns={[
          {
            head: "Category",
            cell: ({ category, status }) => (
              <>
                {spaced(category)} {status === "no_verdict" && <Badge>no verdict</Badge>}
              </>
            ),
          },
          {
            head: "Share",
            quiet: true,
            cell: ({ trials, status }) => (
              <Bar parts={[[trials / statistics.planned, status === "scored" ? "bad" : "plain"]]} />
            ),
          },
          {
            head: "Trials",
            number: true,
            cell: ({ category, status, trials }) => (
              <Shortfall of={evaluation.id} category={category} outcome={status === "scored" ? "failed" : status}>
                {trials} of {statistics.planned}
              </Shortfall>
            ),
          },
        ]}
      />
    </Section>
  );
}

export function Repeats({ report: { statistics, evaluation } }: { report: Report }) {
  if (evaluation.repeats === 1 || statistics.scored === 0) return null;
  return (
    <Section title="Reliability" id="reliability" hint="The chance that k trials of one task pass.">
      <Table
        label="Reliability"
        rows={statistics.pass_k.filter(({ k }) => k <= evaluation.repeats)}
        columns={[
          { head: "k", cell: ({ k }) => k },
          {
            head: "At least one (pass@k)",
            number: true,
            cell: (row) => <Bounded value={row.pass_at_k} bounds={row.pass_at_k_bounds} />,
          },
          {
            head: "All (pass^k)",
            number: true,
            cell: (row) => <Bounded value={row.pass_all_k} bounds={row.pass_all_k_bounds} />,
          },
        ]}
      />
    </Section>
  );
}

/** Stages belong to a task, so each has a funnel of its own. The weakest tasks come first. */
export function Funnels({ id, tasks }: { id: string; tasks: TaskReport[] }) {
  const staged = tasks
    .filter(({ stages }) => stages.length > 0)
    .toSorted((a, b) => a.reward_bounds.low - b.reward_bounds.low);
  if (staged.length === 0) return null;
  const rest =
    staged.length > MOST_FUNNELS
      ? ` These are the weakest ${MOST_FUNNELS} of ${staged.length} tasks: filter by task for another.`
      : "";
  const most = staged.length === 1 ? undefined : MOST_STAGES;
  return (
    <Section
      title="Stage funnel"
      id="funnel"
      hint={`Scored trials that passed a stage, and every stage before it.${rest}`}
    >
      <div class="columns">
        {staged.slice(0, MOST_FUNNELS).map(({ name, stages, scored, passed }) => (
          <div class="card stack">
            <h3>{name}</h3>
            <dl class="funnel">
              {stages.slice(0, most).map((stage) => (
                <div>
                  <dt>
                    {stage.name} {stage.gate && <Badge>gate</Badge>}
                  </dt>
                  <dd>
                    <Bar parts={[[stage.passed_so_far / scored, "good"]]} />
                  </dd>
                  <dd class="muted nowrap">
                    <Count of={id} task={name} outcome="failed" trials={scored - Math.max(stage.passed_so_far, passed)}>
                      {stage.passed_so_far} of {scored}
                    </Count>
                  </dd>
                </div>
              ))}
            </dl>
            {most && stages.length > most && (
              <p class="muted">And {plural(stages.length - most, "more stage")}: filter by this task.</p>
            )}
          </div>
        ))}
      </div>
    </Section>
  );
}
