import type { Feature } from "../../platform/feature.ts";
import { findEvaluation } from "../evaluations/read.ts";
import { readReport } from "./read.ts";
import { reportRoutes } from "./routes.ts";

export const feature: Feature = {
  routes: [reportRoutes],
  // That stores its sums, so that whoever opens it first does not wait for them.
  async afterEvaluationEnd(org, id) {
    await readReport(org, await findEvaluation(org, id));
  },
};
