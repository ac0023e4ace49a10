import { crc32 } from "node:zlib";
import { MiB } from "../../core/limits.ts";
import type { TaskEntry, TaskFiles } from "../../core/tasks/files.ts";
import { zipOf } from "../../core/tasks/zip.ts";

export const CHUNK_BYTES = { least: 2 * MiB, usual: 4 * MiB, most: 8 * MiB };

export interface Chunk {
  bytes: Buffer<ArrayBuffer>;
  isLast: boolean;
}

/**
 * A ZIP in chunks. Where one ends follows from the name and the size of the next file, and not from its offset. So after
 * a change the cuts soon fall where they fell before, and the chunks from there on are ones that the server has.
 * `take` gives the memory for each.
 */
export async function* chunksOf(files: TaskFiles, take: () => Buffer<ArrayBuffer>): AsyncGenerator<Chunk> {
  let [chunk, size] = [take(), 0];
  for await (const piece of zipOf(files)) {
    const isBytes = piece instanceof Uint8Array;
    if (!isBytes && startsChunk(piece, size)) {
      yield { bytes: chunk.subarray(0, size), isLast: false };
      [chunk, size] = [take(), 0];
    }
    for (let done = 0; isBytes && done < piece.length; ) {
      if (size === chunk.length) {
        yield { bytes: chunk, isLast: false };
        [chunk, size] = [take(), 0];
      }
      const part = piece.subarray(done, done + chunk.length - size);
      chunk.set(part, size);
      size += part.length;
      done += part.length;
    }
  }
  yield { bytes: chunk.subarray(0, size), isLast: true };
}

/** Null stands for the ZIP's directory, which every change alters. */
function startsChunk(next: TaskEntry | null, filled: number): boolean {
  if (next === null) return filled >= CHUNK_BYTES.least;
  if (next.type !== "file") return false;
  if (next.size >= CHUNK_BYTES.most) return filled > 0;
  return filled >= CHUNK_BYTES.least && crc32(next.path) % CHUNK_BYTES.usual < next.size;
}
