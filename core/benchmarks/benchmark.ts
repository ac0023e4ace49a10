import { z } from "zod";
import { text } from "../agents/spec.ts";
import { closedObject } from "../encoding/shapes.ts";
import { DEFAULT_POOL, PoolName } from "../jobs/protocol.ts";
import { LIMITS } from "../limits.ts";
import { TaskName, TaskVersion } from "../tasks/version.ts";
import { BENCHMARK_LIMITS } from "./limits.ts";
import { LeftOut, TaskSource } from "./source.ts";

const Globs = z.array(text(BENCHMARK_LIMITS.refChars).min(1)).min(1).max(BENCHMARK_LIMITS.globs);

/** The input of a `benchmark` job. */
export const BenchmarkChoice = z.object({
  source: text(BENCHMARK_LIMITS.urlChars + BENCHMARK_LIMITS.refChars).describe(
    "A repository's http(s) address with an optional `#REF`, the address of a folder's page in it, or `NAME@VERSION`.",
  ),
  path: text(LIMITS.taskPathBytes).optional().describe("Where the tasks are. By default tasks/, or the root."),
  registry: text(BENCHMARK_LIMITS.urlChars)
    .regex(/^https?:\/\/[^/@?#]+\/[^?#]*$/, "expected an http(s) address of a file, with no password or query")
    .optional()
    .describe("Where `NAME@VERSION` is looked up. By default Harbor's registry.json."),
  include: Globs.optional().describe("Take only the tasks with such a name."),
  exclude: Globs.optional(),
  limit: z.int().min(1).max(LIMITS.evaluationTasks).optional().describe("Take only the first so many."),
});
export type BenchmarkChoice = z.infer<typeof BenchmarkChoice>;

export const FetchBenchmark = closedObject({
  ...BenchmarkChoice.shape,
  project: z.string().max(100).optional(),
  pool: PoolName.default(DEFAULT_POOL).describe("One of its runners fetches it."),
}).meta({ id: "FetchBenchmark" });
export type FetchBenchmark = z.infer<typeof FetchBenchmark>;

/** The job's artifact `tasks.json`. */
export const FetchedTasks = z.object({
  tasks: z
    .array(z.object({ name: TaskName, version_id: z.string().max(100), source: TaskSource.optional() }))
    .max(LIMITS.evaluationTasks),
  left_out: z.array(LeftOut).max(LIMITS.evaluationTasks),
});
export type FetchedTasks = z.infer<typeof FetchedTasks>;
export const FETCHED_TASKS = "tasks.json";

export const FetchRecord = z.object({
  failure: z.string().max(BENCHMARK_LIMITS.failureChars).nullable(),
  notes: z.array(z.string().max(BENCHMARK_LIMITS.reasonChars)).max(BENCHMARK_LIMITS.notes),
});
export type FetchRecord = z.infer<typeof FetchRecord>;

export const BenchmarkListing = BenchmarkChoice.extend({
  id: z.string(),
  project: z.string(),
  pool: PoolName,
  status: z.enum(["fetching", "ready", "failed", "cancelled"]),
  ...FetchRecord.shape,
  evaluation_id: z.string().nullable().describe("The last run that the console started from it."),
  created_at: z.iso.datetime(),
}).meta({ id: "BenchmarkListing" });
export type BenchmarkListing = z.infer<typeof BenchmarkListing>;

export const Benchmark = BenchmarkListing.extend({
  activity: z.string().nullable().describe("What its runner is doing now."),
  tasks: z.array(
    TaskVersion.extend({
      source: TaskSource.optional(),
      obstacle: z.string().nullable().describe("Why it cannot run, as far as that is known before a build."),
    }),
  ),
  left_out: z.array(LeftOut),
}).meta({ id: "Benchmark" });
export type Benchmark = z.infer<typeof Benchmark>;
