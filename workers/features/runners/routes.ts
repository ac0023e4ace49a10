import {
  DEFAULT_POOL,
  Departure,
  Draw,
  Drawn,
  Heartbeat,
  HeartbeatReply,
  LeaseRequest,
  Leases,
  OwnPool,
  ReportOutcomes,
  Reports,
  Secrets,
} from "../../../core/jobs/protocol.ts";
import { LIMITS } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import { type Caller, requirePool } from "../../platform/access/authenticate.ts";
import type { Attempt } from "../../platform/access/tokens.ts";
import { json } from "../../platform/http/router.ts";
import { Routes } from "../../platform/http/routes.ts";
import { queueOf } from "../../platform/queue/object.ts";
import { acceptReports, drawBudget, keepAlive } from "./attempts.ts";
import { leaseJobs, openChannel, releaseSecrets } from "./leases.ts";

export const runnerRoutes = new Routes();

export function attemptOf({ attempt }: Caller): Attempt {
  if (!attempt) throw new Problem("forbidden", "This needs an attempt's token.");
  return attempt;
}

runnerRoutes.post("/runner/leases", ["runner"], {
  id: "leaseJobs",
  summary: "Lease jobs, and register the key that will sign each result",
  body: LeaseRequest,
  reply: Leases,
  async handle({ caller, org, body }) {
    requirePool(caller, body.pool);
    return { leases: await leaseJobs(org, body, caller.key?.id) };
  },
});

runnerRoutes.get("/runner/pool", ["runner"], {
  id: "getOwnPool",
  summary: "Check that this key may lease from a pool: by default, the one that it was made for",
  query: OwnPool.partial(),
  reply: OwnPool,
  handle({ caller, query }) {
    const pool = query.pool ?? caller.key?.pool ?? DEFAULT_POOL;
    requirePool(caller, pool);
    return { pool };
  },
});

runnerRoutes.post("/runner/departures", ["runner"], {
  id: "leavePool",
  summary: "Say that a runner has stopped, so that nothing waits for it",
  body: Departure,
  reply: OwnPool,
  async handle({ caller, org, body: { pool, runner } }) {
    requirePool(caller, pool);
    await queueOf(org, pool).leave(runner);
    return { pool };
  },
});

runnerRoutes.post("/runner/heartbeats", ["attempt"], {
  id: "sendHeartbeat",
  summary: "Extend leases, or hand them back",
  body: Heartbeat,
  reply: HeartbeatReply,
  handle: async ({ caller, org, body }) => ({ lost: await keepAlive(org, attemptOf(caller), body) }),
});

runnerRoutes.post("/runner/results", ["attempt"], {
  id: "reportResults",
  summary: "Report signed results. Only those answered `accepted` count",
  body: Reports,
  maxBodyBytes: LIMITS.reportBodyBytes,
  reply: json(ReportOutcomes, "One outcome for each report, in order"),
  handle: async ({ caller, org, body }) => ({ outcomes: await acceptReports(org, attemptOf(caller), body.reports) }),
});

runnerRoutes.post("/runner/secrets", ["attempt"], {
  id: "releaseSecrets",
  summary: "Get the credentials that the lease names, while it holds",
  reply: Secrets,
  async handle({ c, caller, org }) {
    const credentials = await releaseSecrets(org, attemptOf(caller));
    return c.json({ credentials }, 200, { "cache-control": "no-store" });
  },
});

runnerRoutes.post("/runner/draws", ["attempt"], {
  id: "drawBudget",
  summary: "Reserve the cost of a model call from the budget that a run's trials share",
  body: Draw,
  reply: Drawn,
  handle: ({ caller, org, body }) => drawBudget(org, attemptOf(caller), body),
});

runnerRoutes.get("/runner/channel", ["attempt"], {
  id: "openChannel",
  summary: "Open the WebSocket between an attempt and its session or live environment",
  reply: { description: "The WebSocket", status: 101 },
  handle: ({ c, caller, org }) => openChannel(org, attemptOf(caller), c.req.raw),
});
