import { z } from "zod";
import { Problem } from "../core/problems.ts";
import { consoleRoutes } from "./console/routes.ts";
import { FEATURES } from "./features.ts";
import type { Env } from "./platform/env.ts";
import { install, registered } from "./platform/feature.ts";
import { answerProblem } from "./platform/http/problems.ts";
import { createRouter } from "./platform/http/router.ts";
import { traceRequests } from "./platform/http/trace.ts";
import { logError } from "./platform/log.ts";

export { LiveEnvironment } from "./features/live-environments/object.ts";
export { Session } from "./features/live-environments/upgrade.ts";
export { Loop } from "./features/loops/object.ts";
export { Fleet } from "./features/microvms/object.ts";
export { Push } from "./features/pushes/object.ts";
export { Delivery } from "./features/webhooks/object.ts";
export { Limiter } from "./platform/access/limiter.ts";
export { Assignment } from "./platform/idempotency/object.ts";
export { Receipt } from "./platform/idempotency/receipt.ts";
export { Queue } from "./platform/queue/object.ts";

// Workers forbid the code generation that Zod would otherwise try.
z.config({ jitless: true });

install(FEATURES);

const [app, api] = [createRouter(), createRouter()];
app.use(traceRequests);
for (const { router } of registered("routes").flat()) api.route("/", router);
for (const mount of registered("mount")) mount({ app, api });
app.route("/api/v1", api);
app.route("/v1", api);
app.route("/", consoleRoutes);
app.notFound((c) => {
  throw new Problem("not_found", `There is no ${c.req.method} ${c.req.path}. See /api/v1/docs.`);
});
app.onError((error, c) => answerProblem(error, c.var.requestId));

/** One chore that fails holds up no other. */
async function scheduled({ scheduledTime }: ScheduledController, env: Env): Promise<void> {
  const chores = registered("cron").flatMap((each) => Object.entries(each));
  await Promise.all(
    chores.map(([chore, run]) =>
      run(env, scheduledTime).catch((error: unknown) => logError("A scheduled chore failed.", error, { chore })),
    ),
  );
}

export default { fetch: app.fetch, scheduled } satisfies ExportedHandler<Env>;
