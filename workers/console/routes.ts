import { Hono } from "hono";
import { Problem } from "../../core/problems.ts";
import { toProblem } from "../platform/http/problems.ts";
import { accountPages } from "./accounts/routes.ts";
import { ASSETS } from "./assets/assets.ts";
import { benchmarkPages } from "./benchmarks/benchmark.tsx";
import { benchmarkListPages } from "./benchmarks/list.tsx";
import { resultPages } from "./evaluations/routes.ts";
import { experimentPages } from "./experiments/routes.ts";
import type { Refusal } from "./kit/visit.ts";
import { environmentPages } from "./live-environments/routes.tsx";
import { loopPages } from "./loops/routes.tsx";
import { runPages } from "./new-run/routes.tsx";
import { Pages } from "./page/pages.ts";
import { type Console, renderProblem } from "./page/render.tsx";
import { shownPage } from "./page/shown.ts";
import { projectPages } from "./projects/routes.tsx";
import { reviewPages } from "./reviews/routes.ts";
import { rolloutPages } from "./rollouts/routes.tsx";
import { sessionListPages } from "./sessions/list.tsx";
import { sessionPages } from "./sessions/session.tsx";
import { auditPages } from "./settings/audit.tsx";
import { billingPages } from "./settings/billing.tsx";
import { credentialPages } from "./settings/credentials.tsx";
import { deliveryPages } from "./settings/deliveries.tsx";
import { generalPages } from "./settings/general.tsx";
import { keyPages } from "./settings/keys.tsx";
import { memberPages } from "./settings/members.tsx";
import { runnerPages } from "./settings/runners.tsx";
import { webhookPages } from "./settings/webhooks.tsx";
import { suitePages } from "./suites/routes.tsx";
import { sweepListPages } from "./sweeps/list.tsx";
import { sweepPages } from "./sweeps/sweep.tsx";
import { taskListPages } from "./tasks/list.tsx";
import { taskPages } from "./tasks/task.tsx";
import { versionPages } from "./tasks/versions.tsx";
import { transcriptPages } from "./transcripts/routes.ts";

/** A list comes before its items, so that `/new` is not taken for an id. */
const PAGES = [
  resultPages,
  transcriptPages,
  experimentPages,
  projectPages,
  taskListPages,
  taskPages,
  versionPages,
  runPages,
  benchmarkListPages,
  benchmarkPages,
  environmentPages,
  suitePages,
  rolloutPages,
  sweepListPages,
  sweepPages,
  sessionListPages,
  sessionPages,
  loopPages,
  generalPages,
  memberPages,
  keyPages,
  credentialPages,
  runnerPages,
  webhookPages,
  deliveryPages,
  billingPages,
  auditPages,
  reviewPages,
];

export const consoleRoutes = new Hono<Console>();

const refusals = new WeakMap<Request, Refusal>();

consoleRoutes.use((c, next) => {
  c.set("refusal", refusals.get(c.req.raw));
  c.set("redraw", (path, refusal) => {
    const request = new Request(new URL(path, c.req.url), { headers: c.req.raw.headers });
    refusals.set(request, refusal);
    return consoleRoutes.fetch(request, c.env, c.executionCtx);
  });
  return next();
});

for (const { path, type, text } of Object.values(ASSETS)) {
  const headers = {
    "content-type": type,
    "cache-control": "public, max-age=31536000, immutable",
    "x-content-type-options": "nosniff",
  };
  consoleRoutes.get(path, (c) => c.body(text, 200, headers));
}

const others = new Pages();
others.page(["user"], "/shown/:id", shownPage);
others.page(["user"], "/*", () => {
  throw new Problem("not_found", "There is no such page.");
});

consoleRoutes.route("/", accountPages);
for (const { router } of [...PAGES, others]) consoleRoutes.route("/", router);

consoleRoutes.onError((error, c) => {
  const problem = c.var.refusal?.problem ?? toProblem(error, c.var.requestId);
  if (problem.code !== "unauthorized" || !/^\/(app|account)\b/.test(c.req.path)) return renderProblem(c, problem);
  const { pathname, search } = new URL(c.req.url);
  return c.redirect(
    c.req.method === "GET" ? `/sign-in?next=${encodeURIComponent(pathname + search)}` : "/sign-in",
    303,
  );
});
