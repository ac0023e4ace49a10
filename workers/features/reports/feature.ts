import type { Feature } from "../../platform/feature.ts";
import { reportRoutes } from "./routes.ts";
import { sumIfLarge } from "./tallies.ts";

export const feature: Feature = { routes: [reportRoutes], afterEvaluationEnd: sumIfLarge };
