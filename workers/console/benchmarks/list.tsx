import { type BenchmarkListing, FetchBenchmark } from "../../../core/benchmarks/benchmark.ts";
import { DEFAULT_POOL } from "../../../core/jobs/protocol.ts";
import { LIMITS } from "../../../core/limits.ts";
import { PageQuery } from "../../../core/pages.ts";
import { fetchBenchmark } from "../../features/benchmarks/commands.ts";
import { listBenchmarks } from "../../features/benchmarks/read.ts";
import { Button, Can, Empty, Field, Fold, Form, Link, path, Section, Status, Table, Time } from "../kit/index.ts";
import { parse, queryOf } from "../page/input.ts";
import { Pages } from "../page/pages.ts";
import { chosenProject } from "../projects/choice.tsx";
import { runnerNotice } from "../runners/notice.tsx";

export const benchmarkListPages = new Pages();

export const nameOf = ({ source }: BenchmarkListing) => source.replace(/^git\+https?:\/\//, "");

function FetchForm({ project }: { project: string }) {
  return (
    <Form action="/benchmarks">
      <input type="hidden" name="project" value={project} />
      <Field
        name="source"
        label="Address"
        required
        placeholder="https://github.com/laude-institute/terminal-bench"
        hint="A repository with an optional #branch, tag or commit; the page of a folder in one; or a dataset such as terminal-bench@2.0."
      />
      <div class="pair">
        <Field
          name="include"
          label="Only the tasks named"
          placeholder="hello-*"
          hint="As --include. Put spaces between several."
        />
        <Field
          name="limit"
          label="At most this many"
          type="number"
          min={1}
          max={LIMITS.evaluationTasks}
          hint="As --limit."
        />
      </div>
      <Fold title="More settings">
        <div class="pair">
          <Field name="path" label="Folder" hint="As --path. By default tasks/, or the root." />
          <Field name="exclude" label="Not the tasks named" hint="As --exclude." />
          <Field name="registry" label="Registry" hint="As --registry. By default Harbor's." />
          <Field name="pool" label="Pool of runners" placeholder={DEFAULT_POOL} hint="One of them fetches it." />
        </div>
      </Fold>
      <Button>Fetch tasks</Button>
    </Form>
  );
}

benchmarkListPages.page(["read"], "/benchmarks", async (c) => {
  const [{ project, picker }, notice, fetched] = await Promise.all([
    chosenProject(c),
    runnerNotice(c),
    listBenchmarks(c.var.org, queryOf(c, PageQuery)),
  ]);
  return {
    title: "Benchmarks",
    lead: "Harbor and Terminal-Bench tasks run as written. You see which can run before any does.",
    actions: picker,
    live: fetched.items.some(({ status }) => status === "fetching"),
    body: (
      <>
        {notice}
        <Can scope="write">
          <div class="card" id="fetch">
            <FetchForm project={project.slug} />
          </div>
        </Can>
        <Section id="fetched" title="Fetched">
          <Table
            label="Benchmarks"
            rows={fetched}
            empty={<Empty title="No benchmark has been fetched" />}
            columns={[
              {
                head: "Benchmark",
                cell: (each) => <Link to={path`/benchmarks/${each.id}`}>{nameOf(each)}</Link>,
                note: ({ path, include = [] }) => [path ?? [], include].flat().join(" "),
              },
              { head: "Status", cell: ({ status }) => <Status of={status} /> },
              { head: "Project", cell: (each) => each.project },
              { head: "Fetched", cell: ({ created_at }) => <Time at={created_at} /> },
            ]}
          />
        </Section>
      </>
    ),
  };
});

benchmarkListPages.action(["write"], "/benchmarks", "fetchBenchmark", async (c, input) => {
  const [source = "", folder, registry, pool, project, include, exclude] = [
    "source",
    "path",
    "registry",
    "pool",
    "project",
    "include",
    "exclude",
  ].map((name) => input.values[name]?.trim());
  const globsIn = (text: string | undefined) => text?.split(/\s+/).map((glob) => glob.replace(/,$/, ""));
  const choice = { source, path: folder, registry, include: globsIn(include), exclude: globsIn(exclude) };
  const { benchmark } = await fetchBenchmark(
    c.var,
    parse(FetchBenchmark, { ...choice, limit: input.number("limit"), pool, project }),
    input.key,
  );
  return { to: path`/benchmarks/${benchmark.id}`, target: benchmark.id };
});
