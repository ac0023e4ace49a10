import { labelOf } from "../../../core/agents/spec.ts";
import { PageQuery } from "../../../core/pages.ts";
import { pinnedName } from "../../../core/suites/suite.ts";
import { describeDifference, whyUncompared } from "../../../core/sweeps/describe.ts";
import { CreateSweep, isAgainst, isPartial, type Sweep, type SweepRun } from "../../../core/sweeps/sweep.ts";
import { createSweep } from "../../features/sweeps/commands.ts";
import { listSweeps } from "../../features/sweeps/read.ts";
import {
  Badge,
  Button,
  CreateLink,
  Empty,
  Field,
  Form,
  Link,
  path,
  Section,
  Select,
  Status,
  Table,
  Time,
  toneOf,
} from "../kit/index.ts";
import { Mean } from "../kit/plots.tsx";
import { storeIfBuiltIn, suiteChoices } from "../new-run/choices.ts";
import { RunSettings, runSettingsOf } from "../new-run/settings.tsx";
import { parse, queryOf } from "../page/input.ts";
import { Pages } from "../page/pages.ts";
import { chosenProject } from "../projects/choice.tsx";

export const sweepListPages = new Pages();

export const isUnderWay = (run: SweepRun | null) => run?.status === "starting" || run?.status === "running";

/** Where a run is compared with its baseline task by task. */
function comparisonPath({ comparison, evaluation_id }: SweepRun): string {
  return path`/compare?baseline=${comparison?.baseline_evaluation_id ?? ""}&candidate=${evaluation_id ?? ""}`;
}

/** How a run stands against the sweep's baseline. */
export function Standing({ run, baseline }: { run: SweepRun; baseline: string }) {
  const [{ comparison }, why] = [run, whyUncompared(run, baseline)];
  if (why !== null || !comparison) return <span class="muted">{why}</span>;
  const { verdict } = comparison;
  return (
    <>
      <Link to={comparisonPath(run)}>
        <Badge tone={isAgainst(baseline, comparison) ? toneOf(verdict) : "plain"}>
          {verdict === "worse" ? "regressed" : verdict.replaceAll("_", " ")}
        </Badge>
      </Link>
      <small>{describeDifference(comparison, baseline)}</small>
    </>
  );
}

export function RunStatus({ run }: { run: SweepRun | null }) {
  return <Status of={run && isPartial(run) ? "partial" : run?.status} />;
}

export function ScheduleFields({ of }: { of: Pick<Sweep, "cron" | "time_zone" | "baseline"> }) {
  return (
    <>
      <div class="pair">
        <Field
          name="cron"
          label="Schedule"
          class="mono"
          required
          value={of.cron}
          hint="Five cron fields, or @hourly, @daily or @weekly."
        />
        <Field name="time_zone" label="Time zone" required value={of.time_zone} hint="Such as Europe/Berlin." />
      </div>
      <Field
        name="baseline"
        label="Baseline"
        required
        value={of.baseline}
        hint="What each run is compared with: first, previous, or an evaluation's id."
      />
    </>
  );
}

sweepListPages.page(["read"], "/sweeps", async (c) => {
  const page = await listSweeps(c.var.org, queryOf(c, PageQuery));
  return {
    title: "Sweeps",
    lead: "A sweep runs a suite on a schedule, and says when an agent has got worse.",
    live: page.items.some(({ last_run }) => isUnderWay(last_run)),
    actions: <CreateLink to="/sweeps/new">New sweep</CreateLink>,
    body: (
      <Table
        label="Sweeps"
        rows={page}
        empty={<Empty title="No sweeps yet">Schedule a suite, and its trend and regressions show here.</Empty>}
        columns={[
          {
            head: "Sweep",
            cell: ({ id, name }) => <Link to={path`/sweeps/${id}`}>{name}</Link>,
            brief: ({ evaluation }) => `${labelOf(evaluation.agent)} on ${evaluation.suite}`,
          },
          {
            head: "Schedule",
            cell: ({ cron }) => <code class="nowrap">{cron}</code>,
            note: ({ time_zone }) => time_zone,
          },
          {
            head: "Next run",
            cell: ({ next_run_at }) => (next_run_at ? <Time at={next_run_at} /> : <Status of="paused" />),
          },
          { head: "Last run", cell: ({ last_run }) => <RunStatus run={last_run} /> },
          {
            head: "Mean reward",
            number: true,
            cell: ({ last_run }) => <Mean of={last_run?.summary} />,
          },
          {
            head: "Against the baseline",
            cell: ({ last_run, baseline }) => last_run && <Standing run={last_run} baseline={baseline} />,
          },
        ]}
      />
    ),
  };
});

sweepListPages.page(["write"], "/sweeps/new", async (c) => {
  const { project, picker } = await chosenProject(c);
  return {
    title: "New sweep",
    crumbs: [["Sweeps", "/sweeps"]],
    actions: picker,
    body: (
      <Form action="/sweeps">
        <input type="hidden" name="project" value={project.slug} />
        <div class="split">
          <div class="card form">
            <Field name="name" label="Name" required placeholder="nightly" />
            <Select
              name="suite"
              label="Suite"
              options={await suiteChoices(c.var.org, project)}
              value={pinnedName(c.req.query("suite") ?? "")}
            />
            <ScheduleFields of={{ cron: "0 3 * * *", time_zone: "UTC", baseline: "first" }} />
          </div>
          <div class="card">
            <Section title="Run with">
              <RunSettings />
              <Button>Create sweep</Button>
            </Section>
          </div>
        </div>
      </Form>
    ),
  };
});

sweepListPages.action(["write"], "/sweeps", "createSweep", async (c, input) => {
  const { name, suite, cron, time_zone, baseline } = input.values;
  const request = parse(CreateSweep, { name, suite, cron, time_zone, baseline, ...runSettingsOf(input) });
  await storeIfBuiltIn(c.var, request.project, suite);
  const { sweep } = await createSweep(c.var.org, request);
  return {
    to: path`/sweeps/${sweep.id}`,
    notice: `Created ${sweep.name}.`,
    target: sweep.id,
    details: { name: sweep.name },
  };
});
