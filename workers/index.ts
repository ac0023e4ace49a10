import { z } from "zod";
import { Problem } from "../core/problems.ts";
import { consoleRoutes } from "./console/routes.ts";
import { LiveEnvironment as LiveEnvironmentObject } from "./features/live-environments/object.ts";
import { Session as SessionObject } from "./features/live-environments/upgrade.ts";
import { Loop as LoopObject } from "./features/loops/object.ts";
import { Fleet as FleetObject } from "./features/microvms/object.ts";
import { Push as PushObject } from "./features/pushes/object.ts";
import { Delivery as DeliveryObject } from "./features/webhooks/object.ts";
import { FEATURES } from "./features.ts";
import type { Env } from "./platform/env.ts";
import { install, registered } from "./platform/feature.ts";
import { answerProblem } from "./platform/http/problems.ts";
import { createRouter } from "./platform/http/router.ts";
import { traceRequests } from "./platform/http/trace.ts";
import { Assignment as AssignmentObject } from "./platform/idempotency/object.ts";
import { logError } from "./platform/log.ts";
import { tracked } from "./platform/objects/tracked.ts";
import { Queue as QueueObject } from "./platform/queue/object.ts";
import { closedWhileRestoring, isRestoring } from "./platform/restoring.ts";

export { Limiter } from "./platform/access/limiter.ts";
export { Receipt } from "./platform/idempotency/receipt.ts";

export const Assignment = tracked("ASSIGNMENTS", AssignmentObject);
export const Delivery = tracked("DELIVERIES", DeliveryObject);
export const Fleet = tracked("FLEETS", FleetObject);
export const LiveEnvironment = tracked("LIVE_ENVIRONMENTS", LiveEnvironmentObject);
export const Loop = tracked("LOOPS", LoopObject);
export const Push = tracked("PUSHES", PushObject);
export const Queue = tracked("QUEUES", QueueObject);
export const Session = tracked("SESSIONS", SessionObject);

// Workers forbid the code generation that Zod would otherwise try.
z.config({ jitless: true });

install(FEATURES);

const [app, api] = [createRouter(), createRouter()];
app.use(traceRequests, closedWhileRestoring);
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
  if (await isRestoring(env)) return;
  const chores = registered("cron").flatMap((each) => Object.entries(each));
  await Promise.all(
    chores.map(([chore, run]) =>
      run(env, scheduledTime).catch((error: unknown) => logError("A scheduled chore failed.", error, { chore })),
    ),
  );
}

export default { fetch: app.fetch, scheduled } satisfies ExportedHandler<Env>;
