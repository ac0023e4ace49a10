import { feature as accounts } from "./features/accounts/feature.ts";
import { feature as archives } from "./features/archives/feature.ts";
import { feature as assignments } from "./features/assignments/feature.ts";
import { feature as backups } from "./features/backups/feature.ts";
import { feature as benchmarks } from "./features/benchmarks/feature.ts";
import { feature as billing } from "./features/billing/feature.ts";
import { feature as blobs } from "./features/blobs/feature.ts";
import { feature as catalog } from "./features/catalog/feature.ts";
import { feature as credentials } from "./features/credentials/feature.ts";
import { feature as evaluations } from "./features/evaluations/feature.ts";
import { feature as experiments } from "./features/experiments/feature.ts";
import { feature as exports } from "./features/exports/feature.ts";
import { feature as imports } from "./features/imports/feature.ts";
import { feature as liveEnvironments } from "./features/live-environments/feature.ts";
import { feature as loops } from "./features/loops/feature.ts";
import { feature as mcp } from "./features/mcp/feature.ts";
import { feature as microvms } from "./features/microvms/feature.ts";
import { feature as orgs } from "./features/orgs/feature.ts";
import { feature as pools } from "./features/pools/feature.ts";
import { feature as presets } from "./features/presets/feature.ts";
import { feature as progress } from "./features/progress/feature.ts";
import { feature as projects } from "./features/projects/feature.ts";
import { feature as pushes } from "./features/pushes/feature.ts";
import { feature as reference } from "./features/reference/feature.ts";
import { feature as reports } from "./features/reports/feature.ts";
import { feature as retention } from "./features/retention/feature.ts";
import { feature as reviews } from "./features/reviews/feature.ts";
import { feature as rollouts } from "./features/rollouts/feature.ts";
import { feature as runners } from "./features/runners/feature.ts";
import { feature as server } from "./features/server/feature.ts";
import { feature as sessions } from "./features/sessions/feature.ts";
import { feature as suites } from "./features/suites/feature.ts";
import { feature as sweeps } from "./features/sweeps/feature.ts";
import { feature as tasks } from "./features/tasks/feature.ts";
import { feature as transcripts } from "./features/transcripts/feature.ts";
import { feature as webhooks } from "./features/webhooks/feature.ts";
import type { Feature } from "./platform/feature.ts";

/** Lowest first. A feature may import the platform and the features before it, and `npm run check` holds it to that. */
export const FEATURES: Feature[] = [
  projects,
  accounts,
  credentials,
  webhooks,
  tasks,
  suites,
  catalog,
  presets,
  benchmarks,
  evaluations,
  progress,
  exports,
  rollouts,
  reports,
  archives,
  experiments,
  sweeps,
  reviews,
  transcripts,
  billing,
  retention,
  blobs,
  imports,
  runners,
  pushes,
  sessions,
  liveEnvironments,
  assignments,
  loops,
  microvms,
  pools,
  orgs,
  backups,
  server,
  reference,
  mcp,
];
