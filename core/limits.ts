export const KiB = 1024;
export const MiB = 1024 * KiB;
export const GiB = 1024 * MiB;

/** The bounds that several parts share. docs/reference/limits.md states them for users. */
export const LIMITS = {
  // Requests. A Worker accepts 100 MB, and has 128 MB of memory.
  jsonBodyBytes: 1 * MiB,
  reportBodyBytes: 16 * MiB,
  partBytes: 32 * MiB,
  blobBytes: 4 * GiB,
  pageSize: 500,
  exportPageTrials: 100,

  // Tasks
  taskEntries: 25_000,
  taskBytes: 2 * GiB,
  taskPathBytes: 1024,
  taskPathDepth: 64,
  zipDirectoryBytes: 8 * MiB,
  /** All paths and link targets together. This and the next keep a new upload within a Worker's memory. */
  taskNameChars: 4_000_000,
  taskReadingBytes: 10 * MiB,
  taskWaitForMemorySec: 120,
  configBytes: 1 * MiB,
  scriptBytes: 4 * MiB,
  steps: 20,
  timeoutSec: 86_400,

  // Evaluations
  evaluationTasks: 1000,
  repeats: 10_000,
  evaluationTrials: 100_000,
  lineEvaluations: 1000,
  concurrency: 1024,
  commandChars: 16_000,

  // Jobs
  attempts: 5,
  batch: 32,
  activityChars: 200,
  statementBytes: 256 * KiB,
  inlineArtifactBytes: 32 * KiB,
  inlineResultBytes: 96 * KiB,

  // Trials
  outputBytes: 1 * MiB,
  diffBytes: 1 * MiB,
  rewardFileBytes: 64 * KiB,
  stages: 200,
  graderFiles: 10,
  graderFileBytes: 4 * MiB,
  snapshotEntries: 200_000,
  snapshotBytes: 4 * GiB,
  snapshotPathBytes: 2048,
  /** All paths and link targets together, since they are held in memory. */
  snapshotNameBytes: 32 * MiB,
  processes: 1024,

  // Packs
  episodeCalls: 5000,
  toolArgumentsBytes: 64 * KiB,
  worldMessageBytes: 8 * MiB,
  toolCallSec: 30,
} as const;

export function formatBytes(bytes: number): string {
  const [unit, name] = bytes >= GiB ? [GiB, "GiB"] : bytes >= MiB ? [MiB, "MiB"] : [KiB, "KiB"];
  return `${Math.round((bytes / unit) * 10) / 10} ${name}`;
}
