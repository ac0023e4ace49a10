import { eq } from "drizzle-orm";
import type { Actor } from "../../../core/accounts/actor.ts";
import type { Benchmark, BenchmarkChoice, FetchBenchmark } from "../../../core/benchmarks/benchmark.ts";
import { BENCHMARK_LIMITS } from "../../../core/benchmarks/limits.ts";
import { readReference, repositoryOf } from "../../../core/benchmarks/reference.ts";
import { newId } from "../../../core/ids.ts";
import { PRIVATE_POOL_PREFIX } from "../../../core/jobs/protocol.ts";
import { LIMITS } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import type { Caller } from "../../platform/access/authenticate.ts";
import { type RequestKind, submitOnce } from "../../platform/idempotency/kinds.ts";
import type { Org } from "../../platform/org.ts";
import { queueOf } from "../../platform/queue/object.ts";
import { singleJob } from "../../platform/queue/single-job.ts";
import { findOpenProject } from "../projects/projects.ts";
import { findBenchmark, getBenchmark, isFetching } from "./read.ts";
import { type BenchmarkRow, benchmarks } from "./tables.ts";

type Draft = Pick<BenchmarkRow, "id" | "project" | "pool" | "choice" | "createdBy" | "createdAt">;

const jobOf = (id: string) => singleJob("benchmark", id, LIMITS.attempts);
const refuse = (field: string, detail: string) => new Problem("invalid_request", detail, [field]);

function choiceOf(asked: BenchmarkChoice): BenchmarkChoice {
  const choice = { ...asked, ...readReference(asked.source) };
  const isDataset = repositoryOf(choice.source) === null;
  if (asked.path !== undefined && choice.path !== asked.path)
    throw refuse("path", `The address is of the folder ${choice.path} already. Leave one of the two out.`);
  if (isDataset && choice.path !== undefined) throw refuse("path", "A folder goes with a repository's address.");
  if (!isDataset && choice.registry !== undefined) throw refuse("registry", "A registry goes with NAME@VERSION.");
  return choice;
}

export const benchmarkRequest: RequestKind<FetchBenchmark & { by: Actor }, Draft, string> = {
  name: "benchmark",
  async draft(org, { project, pool, by, ...asked }) {
    const [choice, createdAt] = [choiceOf(asked), Date.now()];
    if (pool.startsWith(PRIVATE_POOL_PREFIX)) throw refuse("pool", "A private pool serves only its own run.");
    const { slug } = await findOpenProject(org, project);
    const most = BENCHMARK_LIMITS.fetchesAtOnce;
    if ((await org.count(benchmarks, isFetching)) >= most)
      throw new Problem("conflict", `${most} benchmarks are being fetched, which is the limit. Wait, or cancel one.`);
    return { id: newId("bm", createdAt), project: slug, pool, choice, createdBy: by, createdAt };
  },
  steps: (org, { draft }) => [
    [
      "store",
      async () => {
        await org.db
          .insert(benchmarks)
          .values({ ...draft, orgId: org.id, status: "fetching" })
          .onConflictDoNothing();
      },
    ],
    ["enqueue", () => queueOf(org, draft.pool).add(org.id, jobOf(draft.id))],
  ],
  answer: ({ draft }) => draft.id,
};

export async function fetchBenchmark(
  { org, actor }: Caller,
  request: FetchBenchmark,
  key: string = crypto.randomUUID(),
): Promise<{ benchmark: Benchmark; isReplay: boolean }> {
  const { answer, isReplay } = await submitOnce(org, benchmarkRequest, key, { request: { ...request, by: actor } });
  return { benchmark: await getBenchmark(org, answer), isReplay };
}

/** Only the first ending counts. */
export async function endFetch(
  org: Org,
  id: string,
  ending: Partial<Pick<BenchmarkRow, "status" | "record" | "tasks">>,
) {
  await org.update(benchmarks, ending, eq(benchmarks.id, id), isFetching);
}

/** The tasks that were stored by then stay. Cancelling a fetch that has ended changes nothing. */
export async function cancelFetch(org: Org, id: string): Promise<Benchmark> {
  const { pool, status } = await findBenchmark(org, id);
  await endFetch(org, id, { status: "cancelled" });
  if (status === "fetching" || status === "cancelled") await queueOf(org, pool).cancel(org.id, jobOf(id));
  return getBenchmark(org, id);
}

export async function noteRun(org: Org, id: string, evaluationId: string): Promise<void> {
  await org.update(benchmarks, { evaluationId }, eq(benchmarks.id, id));
}
