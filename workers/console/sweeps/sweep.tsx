import type { Child } from "hono/jsx";
import { z } from "zod";
import { labelOf } from "../../../core/agents/spec.ts";
import { clip, plural } from "../../../core/encoding/text.ts";
import { PageQuery } from "../../../core/pages.ts";
import { isPinned, type SweepRun, UpdateSweep } from "../../../core/sweeps/sweep.ts";
import { removeSweep, runSweep, updateSweep } from "../../features/sweeps/commands.ts";
import { getSweep, listRuns, recordOf } from "../../features/sweeps/read.ts";
import {
  Button,
  Can,
  Empty,
  Form,
  Link,
  Pager,
  Press,
  path,
  Section,
  Stats,
  Status,
  Table,
  Tabs,
  Time,
} from "../kit/index.ts";
import { Mean } from "../kit/plots.tsx";
import { parse, queryOf } from "../page/input.ts";
import { Pages } from "../page/pages.ts";
import { runnerNotice } from "../runners/notice.tsx";
import { isUnderWay, RunStatus, ScheduleFields, Standing } from "./list.tsx";
import { Trend } from "./trend.tsx";

export const sweepPages = new Pages();

function Runs({ runs, baseline, empty }: { runs: SweepRun[]; baseline: string; empty: Child }) {
  return (
    <Table
      label="Runs"
      rows={runs}
      empty={empty}
      columns={[
        {
          head: "Run",
          cell: ({ evaluation_id, scheduled_for, trigger }) => (
            <>
              {evaluation_id ? (
                <Link to={path`/evaluations/${evaluation_id}`}>
                  <Time at={scheduled_for} />
                </Link>
              ) : (
                <Time at={scheduled_for} />
              )}
              <small>{trigger === "manual" ? "by hand" : "on schedule"}</small>
            </>
          ),
        },
        { head: "Status", cell: (run) => <RunStatus run={run} /> },
        { head: "Mean reward", number: true, cell: ({ summary }) => <Mean of={summary} /> },
        {
          head: "Scored",
          number: true,
          cell: ({ summary }) => (summary ? `${summary.scored} of ${summary.planned}` : "-"),
        },
        { head: "No verdict", number: true, cell: ({ summary }) => summary?.no_verdict ?? "-" },
        { head: "Against the baseline", cell: (run) => <Standing run={run} baseline={baseline} /> },
        {
          head: "Newly failing",
          cell: ({ comparison }) => <p class="brief">{clip(comparison?.newly_failing.join(", ") ?? "", 120)}</p>,
        },
      ]}
    />
  );
}

sweepPages.page(["read"], "/sweeps/:id", async (c) => {
  const sweep = await getSweep(c.var.org, c.req.param("id"));
  const { id, name, paused, baseline, evaluation, last_run } = sweep;
  const { regressed, ...query } = queryOf(c, PageQuery.extend({ regressed: z.stringbool().default(false) }));
  const [{ items, next_cursor }, { latest, compared, regressions }, notice] = await Promise.all([
    listRuns(c.var.org, id, { ...query, regressed }),
    recordOf(c.var.org, id),
    runnerNotice(c, evaluation.pool),
  ]);
  const at = path`/sweeps/${id}`;
  const empty = regressed ? (
    <Empty title="No run is worse than the baseline" />
  ) : (
    <Empty title="No runs yet">The trend shows here once the first has ended.</Empty>
  );
  return {
    title: name,
    badge: paused && <Status of="paused" />,
    crumbs: [["Sweeps", "/sweeps"]],
    lead: (
      <>
        {labelOf(evaluation.agent)} on{" "}
        <Link to={path`/suites/${evaluation.project}/${evaluation.suite}`}>{evaluation.suite}</Link>,{" "}
        {evaluation.repeats} × each task
      </>
    ),
    live: isUnderWay(last_run),
    actions: (
      <Can scope="write">
        <Press action={`${at}/pause`} values={{ paused: String(!paused) }}>
          {paused ? "Resume" : "Pause"}
        </Press>
        <Press action={`${at}/runs`} kind="primary">
          Run now
        </Press>
      </Can>
    ),
    body: (
      <>
        {notice}
        <Stats
          of={[
            {
              label: "Latest mean reward",
              value: <Mean of={latest?.summary} />,
              note: latest?.summary && (
                <Link to={path`/evaluations/${latest.evaluation_id ?? ""}`}>
                  {latest.summary.scored} of {latest.summary.planned} scored
                </Link>
              ),
            },
            {
              label: "Regressions",
              value: regressions > 0 ? <Link to={`${at}?regressed=true`}>{regressions}</Link> : 0,
              note: (
                <>
                  in {plural(compared, "run")} against{" "}
                  {isPinned(baseline) ? (
                    <Link to={path`/evaluations/${baseline}`}>{baseline}</Link>
                  ) : (
                    `the ${baseline} run`
                  )}
                </>
              ),
            },
            {
              label: "Next run",
              value: paused ? "Paused" : <Time at={sweep.next_run_at} />,
              note: `${sweep.cron} (${sweep.time_zone})`,
            },
          ]}
        />
        {!regressed && <Trend runs={items} baseline={baseline} />}
        <Section title="Runs">
          <Tabs
            label="Runs"
            tabs={[
              { label: "All", to: at, current: !regressed },
              { label: "Regressions", to: `${at}?regressed=true`, current: regressed },
            ]}
          />
          <Runs runs={items} baseline={baseline} empty={empty} />
          <Pager next={next_cursor} />
        </Section>
        <Can scope="write">
          <Form action={at} fold="Change the schedule or the baseline">
            <ScheduleFields of={sweep} />
            <Button>Save</Button>
          </Form>
          <Press action={`${at}/remove`} kind="danger" confirm={`Remove ${name}? Its evaluations stay.`}>
            Remove sweep
          </Press>
        </Can>
      </>
    ),
  };
});

sweepPages.action(["write"], "/sweeps/:id", "updateSweep", async (c, { values }) => {
  await updateSweep(c.var.org, c.req.param("id"), parse(UpdateSweep, values));
  return { notice: "Saved." };
});

sweepPages.action(["write"], "/sweeps/:id/pause", "updateSweep", async (c, { values }) => {
  const { paused } = await updateSweep(c.var.org, c.req.param("id"), { paused: values.paused !== "false" });
  return { notice: paused ? "Paused. Slots that pass meanwhile are not made up." : "Resumed." };
});

sweepPages.action(["write"], "/sweeps/:id/runs", "runSweep", async (c, { key }) => ({
  target: (await runSweep(c.var.org, c.req.param("id"), key)).id,
}));

sweepPages.action(["write"], "/sweeps/:id/remove", "removeSweep", async (c) => ({
  to: "/sweeps",
  notice: `Removed ${(await removeSweep(c.var.org, c.req.param("id"))).name}.`,
}));
