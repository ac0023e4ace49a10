import { MiB } from "../limits.ts";

export const BACKUP_LIMITS = {
  /** Of blobs in one request. A larger blob travels in pieces of this size. */
  pieceBytes: 8 * MiB,
  frameBytes: 32 * MiB,
  heldObjects: 900,
  holdMs: 5000,
  /** After this much silence another backup may take its place. */
  silenceMs: 60_000,
  abandonedMs: 10 * 60_000,
} as const;

/** What one request takes on, so that it stays within a Worker's memory and its 1,000 calls. */
export const AT_ONCE = { objects: 100, names: 500, blobs: 200, rows: 2000, rowBytes: 2 * MiB, calls: 500 } as const;

/** D1 binds 100 values to a statement. */
export const rowsPerStatement = (columns: number): number => Math.floor(100 / columns);
