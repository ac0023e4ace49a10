import { MINUTE_MS } from "../../../core/accounts/limits.ts";
import { GiB, MiB } from "../../../core/limits.ts";

export const ARCHIVE_LIMITS = {
  /** No longer than the shortest retention, which works only on archived trials. */
  ageMs: 24 * 60 * MINUTE_MS,
  /** While D1 holds more than either of the next two. */
  crowdedAgeMs: 10 * MINUTE_MS,
  trialsInD1: 50_000,
  databaseBytes: 2 * GiB,
  /** Each takes about 15 of the 1,000 queries that all of a minute's chores share. */
  rounds: 12,
  roundTrials: 1000,
  roundEvaluations: 200,
  /** Each takes a write to R2. */
  roundOrgs: 25,
  /** A Worker has 128 MB of memory, and holds several copies of the rows that it reads. */
  roundBytes: 4 * MiB,
  /** Their plans go back to D1 in one statement. */
  roundPlanBytes: 1 * MiB,
} as const;
