import { LIMITS, MiB } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import { type Opening, readArchive } from "../../../core/tasks/archive.ts";
import type { ByteRanges } from "../../../core/tasks/archive-bytes.ts";
import { listTask, type TaskEntry, type TaskFiles } from "../../../core/tasks/files.ts";

/** Requests share their isolate's memory. It has room for one large task, and for small ones beside it. */
const MEMORY = { all: 52 * MiB, least: MiB, most: 40 * MiB, perZipByte: 4 };
const POLL_MS = 25;
/** A request that is cancelled runs no `finally`, so one that has read nothing for this long holds nothing. */
const SILENCE_MS = 30_000;

const holds = new Set<{ bytes: number; readAt: number }>();

export type Open = (zip: ByteRanges, how?: Opening & { markers?: string[] }) => Promise<ReturnType<typeof listTask>>;

/** The only way to list a task here. `use` must not keep the listings that it opens, of ZIPs of this size in all. */
export async function withListings<Value>(zipBytes: number, use: (open: Open) => Promise<Value>): Promise<Value> {
  const bytes = Math.min(MEMORY.least + zipBytes * MEMORY.perZipByte, MEMORY.most);
  // It polls: a promise that another request resolves would count as a hang.
  for (const since = Date.now(); held() + bytes > MEMORY.all; await scheduler.wait(POLL_MS)) {
    if (Date.now() - since > LIMITS.taskWaitForMemorySec * 1000)
      throw new Problem("unavailable", "The server is busy with other large tasks. Try again.");
  }
  const hold = { bytes, readAt: Date.now() };
  holds.add(hold);
  try {
    return await use(async (zip, how) => {
      const read: ByteRanges["read"] = (...range) => zip.read(...range).finally(() => (hold.readAt = Date.now()));
      // Smaller windows take less memory, and more requests to R2.
      const windowBytes = zip.size <= 512 * MiB ? 2 * MiB : 4 * MiB;
      const entries = await readArchive({ size: zip.size, read }, { windowBytes, ...how, isFrugal: true });
      return listTask(entries, how?.markers);
    });
  } finally {
    holds.delete(hold);
  }
}

function held(): number {
  for (const hold of holds) if (Date.now() - hold.readAt > SILENCE_MS) holds.delete(hold);
  return [...holds].reduce((sum, { bytes }) => sum + bytes, 0);
}

/** The order in which they are cheapest to read. */
export function inArchiveOrder(files: TaskFiles): TaskEntry[] {
  const startOf = (entry: TaskEntry) => (entry.type === "file" ? (entry.start ?? 0) : 0);
  return [...files.values()].sort((a, b) => startOf(a) - startOf(b));
}
