import type { Contents, Frame } from "../../core/backups/frames.ts";
import { formatBytes } from "../../core/limits.ts";

/** Counts what passes in frames. */
export class Tally {
  readonly #rows = new Map<string, number>();
  /** An object may be copied again, and be empty by then. */
  readonly #objects = new Set<string>();
  #blobs = 0;
  #blobBytes = 0;

  /** So that an empty table is named too. */
  constructor(tables: string[] = []) {
    for (const table of tables) this.#rows.set(table, 0);
  }

  has(objectId: string): boolean {
    return this.#objects.has(objectId);
  }

  add(frame: Frame): void {
    if (frame.kind === "rows") this.#rows.set(frame.table, (this.#rows.get(frame.table) ?? 0) + frame.count);
    else if (frame.kind === "object") this.#objects[frame.parts > 0 ? "add" : "delete"](frame.id);
    else if (frame.kind === "blob") {
      if (frame.offset === 0) this.#blobs++;
      this.#blobBytes += frame.body.length;
    }
  }

  get contents(): Contents {
    const rows = Object.fromEntries(this.#rows);
    return { rows, objects: this.#objects.size, blobs: this.#blobs, blob_bytes: this.#blobBytes };
  }
}

export function describeContents({ rows, objects, blobs, blob_bytes }: Contents): string {
  const counted = (count: number, noun: string) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  const total = Object.values(rows).reduce((sum, count) => sum + count, 0);
  return `${counted(total, "row")}, ${counted(objects, "object")} and ${counted(blobs, "blob")} of ${formatBytes(blob_bytes)}`;
}
