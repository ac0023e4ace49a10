import type { Benchmark } from "../../../core/benchmarks/benchmark.ts";
import { describeSources, sourcesOf } from "../../../core/benchmarks/source.ts";
import { clip, plural } from "../../../core/encoding/text.ts";
import { Problem } from "../../../core/problems.ts";
import { IMAGES_UNTRIED } from "../../../core/runners/pool.ts";
import { cancelFetch, noteRun } from "../../features/benchmarks/commands.ts";
import { getBenchmark } from "../../features/benchmarks/read.ts";
import { describePool } from "../../features/pools/pools.ts";
import type { Org } from "../../platform/org.ts";
import {
  Button,
  Can,
  Choices,
  Code,
  Facts,
  Form,
  Notice,
  Press,
  path,
  Section,
  Stats,
  Status,
  Table,
  Time,
} from "../kit/index.ts";
import { armsOf, launch } from "../new-run/launch.ts";
import { RunSettings } from "../new-run/settings.tsx";
import { Pages } from "../page/pages.ts";
import { runnerNotice } from "../runners/notice.tsx";
import { buildsOf } from "./builds.tsx";
import { nameOf } from "./list.tsx";

export const benchmarkPages = new Pages();

function Summary({ tasks, left_out }: Benchmark) {
  const able = tasks.filter(({ obstacle }) => obstacle === null);
  const unable = tasks.length - able.length + left_out.length;
  return (
    <Stats
      of={[
        { label: "Tasks", value: tasks.length + left_out.length },
        {
          label: "Can run",
          value: able.length,
          note: `${able.filter(({ image }) => image !== null).length} need an image`,
        },
        { label: "Cannot run", value: unable > 0 ? <a href="#cannot-run">{unable}</a> : 0 },
      ]}
    />
  );
}

function CannotRun({ tasks, left_out }: Benchmark) {
  const rows = [
    ...left_out.map(({ name, reason }) => ({ name, reason, effect: "Left out, since it cannot be read" })),
    ...tasks.flatMap(({ name, obstacle }) => (obstacle ? { name, reason: obstacle, effect: "Gets no verdict" } : [])),
  ];
  if (rows.length === 0) return null;
  return (
    <Section id="cannot-run" title="What cannot run">
      <Table
        label="Tasks that cannot run"
        rows={rows}
        columns={[
          { head: "Task", cell: ({ name }) => name, note: ({ effect }) => effect },
          { head: "Why", cell: ({ reason }) => reason },
        ]}
      />
    </Section>
  );
}

/** All are ticked, as in a terminal: a mean that leaves tasks out is not the benchmark's. */
function RunForm({ id, tasks, pool }: Benchmark) {
  const options = tasks.map(({ name, description, obstacle }, at) => ({
    value: String(at),
    label: obstacle ? `${name} (cannot run)` : name,
    hint: clip(description, 140),
  }));
  return (
    <Section
      id="run"
      title="Run it"
      hint="The oracle builds each image and applies the task's own solution. It needs no model."
    >
      <Form action={path`/benchmarks/${id}/run`}>
        <div class="split">
          <div class="card picker-list">
            <Choices name="tasks" label="Tasks" many options={options} values={options.map(({ value }) => value)} />
          </div>
          <div class="card stack">
            <RunSettings pool={pool} compares />
            <Button>Start run</Button>
          </div>
        </div>
      </Form>
    </Section>
  );
}

function FetchAgain({ source, path = "", registry = "", include = [], exclude = [], limit, pool, project }: Benchmark) {
  const choice = { include: include.join(" "), exclude: exclude.join(" "), limit: String(limit ?? "") };
  return (
    <Press action="/benchmarks" values={{ source, path, registry, ...choice, pool, project }}>
      Fetch again
    </Press>
  );
}

async function lacksImages(org: Org, { pool, tasks }: Benchmark): Promise<boolean> {
  if (tasks.every(({ image }) => image === null)) return false;
  const { served, microvms, runners } = await describePool(org, pool);
  const stated = runners.flatMap(({ connected, capabilities }) => (connected ? capabilities : []));
  return served && !microvms && !stated.includes("images") && !stated.includes(IMAGES_UNTRIED);
}

benchmarkPages.page(["read"], "/benchmarks/:id", async (c) => {
  const { org } = c.var;
  const benchmark = await getBenchmark(org, c.req.param("id"));
  const { id, status, activity, failure, notes, tasks, pool, project, created_at } = benchmark;
  const [runner, builds, hasNoEngine] = await Promise.all([
    status === "failed" || status === "cancelled" ? null : runnerNotice(c, pool),
    buildsOf(org, benchmark),
    lacksImages(org, benchmark),
  ]);
  const sources = describeSources([...tasks, ...benchmark.left_out]).join("\n");
  return {
    title: nameOf(benchmark),
    badge: <Status of={status} />,
    crumbs: [["Benchmarks", "/benchmarks"]],
    lead: (
      <>
        Project {project} · asked for <Time at={created_at} />
      </>
    ),
    actions: status !== "ready" && (
      <Can scope="write">
        {status === "fetching" ? (
          <Press action={path`/benchmarks/${id}/cancel`}>Stop fetching</Press>
        ) : (
          <FetchAgain {...benchmark} />
        )}
      </Can>
    ),
    live: status === "fetching" || builds.isRunning,
    body: (
      <>
        {runner && <div id="runner">{runner}</div>}
        {status === "fetching" && <Notice id="activity">{activity ?? "Waiting for a runner to fetch it."}</Notice>}
        {failure && (
          <Section id="failure" title="Why it could not be fetched">
            <Code label="Why it could not be fetched" text={failure} />
          </Section>
        )}
        {hasNoEngine && (
          <Notice id="no-engine" tone="warn" title={`No runner of the pool "${pool}" can build images`}>
            <p>
              {plural(tasks.filter(({ image }) => image !== null).length, "task")} would get no verdict. Install Podman
              or Docker on a runner's machine, and start it again. <code>assay doctor</code> checks that.
            </p>
          </Notice>
        )}
        {status === "ready" && (
          <div id="summary">
            <Summary {...benchmark} />
          </div>
        )}
        <CannotRun {...benchmark} />
        {builds.section}
        {tasks.length > 0 && (
          <Can scope="write">
            <RunForm {...benchmark} />
          </Can>
        )}
        <Section id="details" title="Details">
          <div class="card">
            <Facts
              of={{
                Folder: benchmark.path,
                Only: benchmark.include?.join(" "),
                Not: benchmark.exclude?.join(" "),
                "At most": benchmark.limit,
                Registry: benchmark.registry,
                Pool: pool,
                Commit: sources ? <Code label="Where the tasks came from" text={sources} /> : null,
                Log: notes.length > 0 ? <Code label="What the runner said" text={notes.join("\n")} /> : null,
              }}
            />
          </div>
        </Section>
      </>
    ),
  };
});

benchmarkPages.action(["write"], "/benchmarks/:id/cancel", "cancelBenchmark", async (c) => {
  await cancelFetch(c.var.org, c.req.param("id"));
  return {};
});

benchmarkPages.action(["write"], "/benchmarks/:id/run", "createEvaluation", async (c, input) => {
  const { org } = c.var;
  const { id, project, tasks, left_out } = await getBenchmark(org, c.req.param("id"));
  const ticked = new Set(input.all("tasks"));
  const chosen = tasks.filter((_, at) => ticked.has(String(at)));
  if (chosen.length === 0) throw new Problem("invalid_request", "Choose at least one task.", ["tasks"]);
  const arms = armsOf(input, {
    project,
    tasks: chosen.map((task) => task.id),
    sources: sourcesOf(chosen),
    left_out,
    include_unsupported: true,
  });
  const { evaluationId, ...done } = await launch(org, input, "run", arms);
  if (evaluationId) await noteRun(org, id, evaluationId);
  return done;
});
