import { LIVE_ENVIRONMENT_LIMITS } from "../../core/live-environments/job.ts";
import { SESSION_LIMITS } from "../../core/sessions/limits.ts";
import type { Connection } from "../engine/client/connection.ts";
import type { Attempt } from "../engine/leases/attempt.ts";
import type { RunnerContext } from "../engine/leases/shared-work.ts";
import { runLiveEnvironment } from "./live-environment/environment.ts";
import { runRegrade } from "./regrade/regrade.ts";
import { runTrial } from "./trial/trial.ts";

/** Kinds of job that share slots. */
interface JobGroup {
  /** An interactive job mostly waits, so it has slots of its own. The others share the machine by their needs. */
  slots?: number;
  /** By the kind's name in the Worker. Each returns the record to sign. */
  kinds: Record<string, (context: RunnerContext, attempt: Attempt, connection: Connection) => Promise<unknown>>;
}

export const JOB_GROUPS: JobGroup[] = [
  { kinds: { trial: runTrial, regrade: runRegrade } },
  { slots: LIVE_ENVIRONMENT_LIMITS.perRunner, kinds: { environment: runLiveEnvironment } },
  {
    slots: SESSION_LIMITS.turnsPerRunner,
    // Most runs never need this code.
    kinds: {
      turn: async (...job) => (await import("./turn/turn.ts")).runTurn(...job),
      loop: async (context, attempt) => (await import("./loop/job.ts")).runLoopJob(context, attempt),
      push: async (context, attempt) => (await import("./push/push.ts")).runPush(context, attempt),
      benchmark: async (...job) => (await import("./benchmark/fetch.ts")).runFetch(...job),
    },
  },
];
