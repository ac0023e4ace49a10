import type { Feature } from "../../platform/feature.ts";
import { benchmarkRequest } from "./commands.ts";
import { benchmarkJobs } from "./jobs.ts";
import { isFetching } from "./read.ts";
import { benchmarkRoutes } from "./routes.ts";
import { benchmarks } from "./tables.ts";

export const feature: Feature = {
  routes: [benchmarkRoutes],
  jobKinds: { benchmark: benchmarkJobs },
  requestKind: benchmarkRequest,
  workUnderWay: { benchmarks: async (org) => (await org.count(benchmarks, isFetching)) > 0 },
};
