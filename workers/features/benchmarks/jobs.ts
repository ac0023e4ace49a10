import { FETCHED_TASKS, FetchRecord } from "../../../core/benchmarks/benchmark.ts";
import { BENCHMARK_LIMITS } from "../../../core/benchmarks/limits.ts";
import { repositoryOf } from "../../../core/benchmarks/reference.ts";
import { Problem } from "../../../core/problems.ts";
import { type Artifact, artifactsOf } from "../../../core/signing/statements.ts";
import type { PushTask, TaskVersion } from "../../../core/tasks/version.ts";
import type { Caller } from "../../platform/access/authenticate.ts";
import type { JobKind } from "../../platform/queue/events.ts";
import { queueOf } from "../../platform/queue/object.ts";
import { recordSingleJob } from "../../platform/queue/single-job.ts";
import { gitCredentialsFor } from "../presets/resolve.ts";
import { pushTask } from "../tasks/push.ts";
import { endFetch } from "./commands.ts";
import { findBenchmark, readTasks } from "./read.ts";

const listIn = (artifacts: Artifact[]) => artifacts.find(({ name }) => name === FETCHED_TASKS);

/** Fetches, as jobs. One opens no sandbox, so a git credential can enter none. */
export const benchmarkJobs: JobKind = {
  async inputOf(org, id) {
    const { choice } = await findBenchmark(org, id);
    const source = repositoryOf(choice.source);
    const secrets = source === null ? [] : await gitCredentialsFor(org, { source });
    return { input: choice, inline: {}, reads: [], secrets };
  },

  async refuse(org, statement) {
    const record = FetchRecord.safeParse(statement.predicate.record).data;
    if (!record) return "It does not hold the record of a fetch.";
    if (record.failure !== null) return null;
    const list = listIn(artifactsOf(statement));
    if (!list || list.size > BENCHMARK_LIMITS.taskListBytes) return `Its ${FETCHED_TASKS} is missing or too large.`;
    const { project } = await findBenchmark(org, statement.predicate.job.owner);
    return readTasks(org, project, list.digest).then(
      () => null,
      () => `Its ${FETCHED_TASKS} is not a list of stored tasks.`,
    );
  },

  record: recordSingleJob({
    finished(org, id, signed) {
      const record = FetchRecord.parse(signed.record);
      if (record.failure !== null) return endFetch(org, id, { status: "failed", record });
      return endFetch(org, id, { status: "ready", record, tasks: listIn(signed.artifacts)?.digest });
    },
    lost(org, id, cause) {
      const failure = `No runner finished the fetch. ${cause || "See the runner's log."}`;
      return endFetch(org, id, { status: "failed", record: { failure, notes: [] } });
    },
  }),
};

/** The Worker inspects the task as it does any upload, and stores it for whoever asked for the benchmark. */
export async function pushFetchedTask({ org, attempt }: Caller, request: PushTask): Promise<TaskVersion> {
  if (attempt?.job.kind !== "benchmark") throw new Problem("invalid_request", "This is for the attempt of a fetch.");
  if (!(await queueOf(org, attempt.pool).isLive(attempt)))
    throw new Problem("stale_attempt", "The fetch was cancelled, has expired or has finished. Stop it.");
  const { project, createdBy } = await findBenchmark(org, attempt.job.owner);
  return pushTask({ org, actor: createdBy }, { ...request, project });
}
