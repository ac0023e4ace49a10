import { KiB, MiB } from "../limits.ts";

/** docs/reference/limits.md states these for users. */
export const SESSION_LIMITS = {
  promptChars: 100_000,
  turns: 1000,
  /** Nobody need close a session: past this age it counts toward the org's quota only while it has a turn under way. */
  countedWhileIdleSec: 3600,
  queuedTurns: 50,
  /** Of one event. Longer text is split, and longer tool input or output is cut. */
  eventChars: 16_000,
  turnEvents: 20_000,
  turnTranscriptChars: 16 * MiB,
  eventsAtOnce: 50,
  turnRequests: 200,
  proposalPaths: 100,
  /** Of what one request asks about. It is never cut. */
  diffChars: 256 * KiB,
  /** Approved paths that a session remembers. */
  approvals: 300,
  /** What an agent is told of earlier turns. */
  historyChars: 200_000,
  /** How long a sandbox may wait for answers, on top of its working time. */
  waitingSec: 7 * 86_400,
  listedCommits: 100,
  /** The listed changes of a result, as JSON. */
  listedChangeChars: 64 * KiB,
  patchBytes: 64 * MiB,
  repositoryMb: 2048,
  submodules: 100,
  /** Submodules and Git LFS files together. */
  partsMb: 1024,
  fetchSec: 600,
  turnsPerRunner: 32,
  gitSec: 600,
  commandSec: 900,
  /** On the path of the code that a loop's Adversary runs. */
  reviewPrograms: 10_000,
  /** One such command with its variables, or its standard error that waits to be read. */
  reviewMessageBytes: 8 * MiB,
} as const;
