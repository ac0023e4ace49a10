import { MiB } from "../limits.ts";

export const BENCHMARK_LIMITS = {
  urlChars: 500,
  refChars: 200,
  registryBytes: 64 * MiB,
  registrySec: 120,
  /** The names of all the files of one commit. */
  listingBytes: 256 * MiB,
  gitSec: 3600,
  reasonChars: 500,
  cacheDays: 30,
  globs: 50,
  notes: 20,
  failureChars: 4000,
  taskListBytes: 8 * MiB,
  fetchesAtOnce: 10,
} as const;
