import { eq } from "drizzle-orm";
import { timeOf } from "../../../core/accounts/org.ts";
import { type Benchmark, type BenchmarkListing, FetchedTasks } from "../../../core/benchmarks/benchmark.ts";
import type { Page, PageQuery } from "../../../core/pages.ts";
import { Problem } from "../../../core/problems.ts";
import { obstacleTo } from "../../../core/tasks/version.ts";
import type { Org } from "../../platform/org.ts";
import { queueOf } from "../../platform/queue/object.ts";
import { findProject } from "../projects/projects.ts";
import { resolveVersions } from "../tasks/read.ts";
import { type BenchmarkRow, benchmarks } from "./tables.ts";

export const isFetching = eq(benchmarks.status, "fetching");

export async function findBenchmark(org: Org, id: string): Promise<BenchmarkRow> {
  const row = await org.select(benchmarks, eq(benchmarks.id, id)).get();
  if (!row) throw new Problem("not_found", `There is no benchmark ${id}.`);
  return row;
}

function toListing({
  id,
  choice,
  project,
  pool,
  status,
  record,
  evaluationId,
  createdAt,
}: BenchmarkRow): BenchmarkListing {
  const { failure = null, notes = [] } = record ?? {};
  return {
    id,
    ...choice,
    project,
    pool,
    status,
    failure,
    notes,
    evaluation_id: evaluationId,
    created_at: timeOf(createdAt),
  };
}

/** Newest first. */
export function listBenchmarks(org: Org, query: PageQuery): Promise<Page<BenchmarkListing>> {
  return org.page(benchmarks, query, { by: "id", newestFirst: true, toItem: toListing });
}

/** Throws if the blob is no such list, or names a version that the project lacks. */
export async function readTasks(
  org: Org,
  project: string,
  digest: string,
): Promise<Pick<Benchmark, "tasks" | "left_out">> {
  const { tasks, left_out } = FetchedTasks.parse(await (await org.blobs.get(digest)).json());
  const ids = tasks.map(({ version_id }) => version_id);
  const versions = await resolveVersions(org, await findProject(org, project), ids);
  return {
    tasks: versions.map((version, at) => ({
      ...version,
      source: tasks[at]?.source,
      obstacle: obstacleTo(version, false),
    })),
    left_out,
  };
}

export async function getBenchmark(org: Org, id: string): Promise<Benchmark> {
  const row = await findBenchmark(org, id);
  const [activity] = row.status === "fetching" ? await queueOf(org, row.pool).activity(id) : [];
  const fetched = row.tasks === null ? { tasks: [], left_out: [] } : await readTasks(org, row.project, row.tasks);
  return { ...toListing(row), activity: activity?.line || null, ...fetched };
}
