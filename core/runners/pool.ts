import { z } from "zod";
import { PoolName } from "../jobs/protocol.ts";

export const RUNNER_LIMITS = {
  /** Of one job. Later ones use up its attempts, or a lease that can never arrive would be offered for ever. */
  freeLostLeases: 10,
  listed: 200,
  keptMs: 7 * 24 * 3600_000,
  /** An idle runner asks for work every 15 s, and a busy one sends heartbeats. */
  silenceMs: 45_000,
  /** A run's own runner may be on a laptop that is shut for the night. */
  ownSilenceMs: 24 * 3600_000,
} as const;

export const RunnerListing = z
  .object({
    name: z.string(),
    connected: z.boolean().describe("It was heard from in the last 45 seconds."),
    last_seen_at: z.iso.datetime(),
    provider: z.string().nullable().describe("What makes its sandboxes."),
    capabilities: z.array(z.string()),
    running: z.int().describe("The leases that it holds."),
  })
  .meta({ id: "Runner" });
export type RunnerListing = z.infer<typeof RunnerListing>;

export const PoolMicroVms = z.object({
  running: z.int().describe("This pool's, with those that are starting or stopping."),
  problem: z.string().nullable().describe("Why none is being started now."),
});
export type PoolMicroVms = z.infer<typeof PoolMicroVms>;

export const Pool = z
  .object({
    name: PoolName,
    served: z.boolean().describe("A runner is connected, or microVMs take its jobs."),
    waiting: z.int().describe("Jobs that no runner holds yet."),
    running: z.int(),
    runners: z.array(RunnerListing).describe("The most recently seen first."),
    microvms: PoolMicroVms.nullable().describe("Null if microVMs do not take this pool's jobs."),
    advice: z.string().nullable().default(null).describe("Another way to have it served, if there is one."),
  })
  .meta({ id: "Pool" });
export type Pool = z.infer<typeof Pool>;
export type PoolLoad = Pick<Pool, "waiting" | "running" | "runners">;

/** The capability of a runner that has not yet probed its container engine, in place of `images` or of nothing. */
export const IMAGES_UNTRIED = "images:untried";
