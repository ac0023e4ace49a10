import { createHash } from "node:crypto";
import type { Bytes } from "../../core/encoding/bytes.ts";
import { randomText } from "../../core/ids.ts";
import { MiB } from "../../core/limits.ts";
import { type ByteRanges, rangesOfBytes } from "../../core/tasks/archive-bytes.ts";
import { PARTS } from "./blobs.ts";
import type { Org } from "./org.ts";
import { concatenated, fill } from "./r2.ts";

const PART_BYTES = 4 * MiB;

/** Bytes that can be read back in ranges, and become a blob only if they are kept. */
export interface Staged extends ByteRanges, AsyncDisposable {
  digest: string;
  keep(): Promise<void>;
}

/** A small upload stays in memory, and a larger one waits in R2 among the parts, which are swept if it is abandoned. */
export async function stage(org: Org, pieces: AsyncIterable<Uint8Array>): Promise<Staged> {
  const [bucket, folder, hash] = [org.env.BLOBS, `${PARTS}orgs/${org.id}/${randomText(24)}`, createHash("sha256")];
  const keys: string[] = [];
  const drop = async () => (keys.length > 0 ? bucket.delete(keys) : undefined);
  let [size, last] = [0, new Uint8Array()];
  try {
    for await (last of partsOf(pieces)) {
      hash.update(last);
      size += last.length;
      if (size < PART_BYTES) break;
      const key = `${folder}/${keys.length + 1}`;
      keys.push(key);
      await bucket.put(key, last);
    }
  } catch (error) {
    await drop();
    throw error;
  }
  const digest = `sha256:${hash.digest("hex")}`;
  if (keys.length === 0) return stagedBytes(org, last, digest);
  last = new Uint8Array();
  const stream = (offset: number, length: number) => {
    const parts = keys.flatMap((key, index) => {
      const start = index * PART_BYTES;
      const [from, to] = [Math.max(offset, start), Math.min(offset + length, start + PART_BYTES)];
      return from < to ? { key, range: { offset: from - start, length: to - from } } : [];
    });
    return concatenated(bucket, parts, length);
  };
  return {
    digest,
    size,
    read: (offset, length, spare = new Uint8Array(length)) => fill(stream(offset, length), spare),
    keep: () => org.blobs.put(digest, stream(0, size)),
    [Symbol.asyncDispose]: drop,
  };
}

export function stagedBytes(org: Org, bytes: Bytes, digest: string): Staged {
  const keep = () => org.blobs.put(digest, bytes);
  return { ...rangesOfBytes(bytes), digest, keep, [Symbol.asyncDispose]: async () => {} };
}

/** Each but the last is full, and is good only until the next is asked for. */
async function* partsOf(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<Bytes> {
  const part = new Uint8Array(PART_BYTES);
  let filled = 0;
  for await (const piece of pieces) {
    for (let done = 0; done < piece.length; ) {
      const some = piece.subarray(done, done + PART_BYTES - filled);
      part.set(some, filled);
      [filled, done] = [(filled + some.length) % PART_BYTES, done + some.length];
      if (filled === 0) yield part;
    }
  }
  if (filled > 0) yield part.slice(0, filled);
}
