import { Benchmark, BenchmarkListing, FetchBenchmark } from "../../../core/benchmarks/benchmark.ts";
import { PageQuery, pageOf } from "../../../core/pages.ts";
import { PushTask, TaskVersion } from "../../../core/tasks/version.ts";
import { created, Idempotent, Routes, replay } from "../../platform/http/routes.ts";
import { cancelFetch, fetchBenchmark } from "./commands.ts";
import { pushFetchedTask } from "./jobs.ts";
import { getBenchmark, listBenchmarks } from "./read.ts";

export const benchmarkRoutes = new Routes();

benchmarkRoutes.post("/benchmarks", ["write"], {
  id: "fetchBenchmark",
  summary: "Have a runner fetch a public benchmark, and store its tasks",
  headers: Idempotent,
  body: FetchBenchmark,
  reply: created(Benchmark),
  async handle({ c, caller, headers, body }) {
    const { benchmark, isReplay } = await fetchBenchmark(caller, body, headers["idempotency-key"]);
    return replay(c, isReplay, benchmark);
  },
});

benchmarkRoutes.get("/benchmarks", ["read"], {
  id: "listBenchmarks",
  summary: "List fetched benchmarks, newest first",
  query: PageQuery,
  reply: pageOf(BenchmarkListing),
  handle: ({ org, query }) => listBenchmarks(org, query),
});

benchmarkRoutes.get("/benchmarks/{id}", ["read"], {
  id: "getBenchmark",
  summary: "Get a benchmark's tasks, and why some cannot run",
  reply: Benchmark,
  handle: ({ org, params }) => getBenchmark(org, params.id),
});

benchmarkRoutes.post("/benchmarks/{id}/cancel", ["write"], {
  id: "cancelBenchmark",
  summary: "Stop fetching a benchmark",
  reply: Benchmark,
  handle: ({ org, params }) => cancelFetch(org, params.id),
});

benchmarkRoutes.post("/runner/benchmark-tasks", ["attempt"], {
  id: "pushFetchedTask",
  summary: "Store one task of the benchmark that is being fetched",
  body: PushTask,
  reply: TaskVersion,
  handle: ({ caller, body }) => pushFetchedTask(caller, body),
});
