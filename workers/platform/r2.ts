// Moving bytes in and out of R2. A stream that JavaScript reads the plain way comes in pieces of 4 KB, at six times the cost.
import type { Bytes } from "../../core/encoding/bytes.ts";
import { hexOf } from "../../core/encoding/digest.ts";
import { formatBytes, LIMITS, MiB } from "../../core/limits.ts";
import { messageOf, Problem } from "../../core/problems.ts";

export interface Range {
  offset: number;
  length: number;
}

export function checkBlobSize(size: number): void {
  if (size > LIMITS.blobBytes) throw new Problem("too_large", `A blob is at most ${formatBytes(LIMITS.blobBytes)}.`);
}

export const notDigest = (digest: string) => new Problem("digest_mismatch", `These bytes are not ${digest}.`);

/** R2 itself checks the bytes against the digest. A stream must have a known length. */
export async function putChecked(bucket: R2Bucket, key: string, digest: string, body: ReadableStream | Bytes) {
  try {
    await bucket.put(key, body, { sha256: hexOf(digest) });
  } catch (error) {
    if (/checksum/i.test(messageOf(error))) throw notDigest(digest);
    // R2 allows one write a second to a key. Whoever won wrote the same bytes.
    if (!(await bucket.head(key))) throw error;
  }
}

/** While a backup is under way the marker is there, and what is removed first moves under the prefix. */
export const SET_ASIDE = { marker: "backup/under-way", prefix: "backup/removed/" };

/** The one way to delete what a row has named. The rows in a backup that is under way may name it still. */
export async function removeObject(bucket: R2Bucket, key: string): Promise<void> {
  const object = (await bucket.head(SET_ASIDE.marker)) && (await bucket.get(key));
  if (object) {
    const { body, httpMetadata, customMetadata } = object;
    await bucket.put(SET_ASIDE.prefix + key, body, { httpMetadata, customMetadata });
  }
  await bucket.delete(key);
}

/** A local R2 shares workerd's one thread, which reads no socket while it has bytes to move. */
const pause = () => scheduler.wait(1);

/** The objects end to end. It fails if they do not add up to `size`. */
export function concatenated(
  bucket: R2Bucket,
  objects: { key: string; range?: Range }[],
  size: number,
): ReadableStream {
  const { readable, writable } = new FixedLengthStream(size);
  const feed = async () => {
    for (const [index, { key, range }] of objects.entries()) {
      if (index > 0) await pause();
      const object = await bucket.get(key, { range });
      if (!object) throw new Error(`${key} is gone from R2.`);
      await object.body.pipeTo(writable, { preventClose: true });
    }
    await writable.close();
  };
  // Whoever reads learns of it, unless it has left.
  feed()
    .catch((error: unknown) => writable.abort(error))
    .catch(() => {});
  return readable;
}

/** The whole of a stream that is as long as `memory`, which the result takes over. */
export async function fill(stream: ReadableStream, memory: Bytes): Promise<Bytes> {
  const { length } = memory;
  const reader = stream.getReader({ mode: "byob" });
  const { value } = await reader.readAtLeast(length, memory);
  if (value?.length !== length) throw new Error("R2 sent fewer bytes than were asked for.");
  await reader.readAtLeast(1, new Uint8Array(1));
  return value;
}

/** Each piece is good only until the next is asked for. */
export async function* piecesOf(stream: ReadableStream): AsyncGenerator<Uint8Array> {
  const reader = stream.getReader({ mode: "byob" });
  for (let buffer = new Uint8Array(MiB); ; ) {
    const { value } = await reader.readAtLeast(MiB, buffer);
    if (!value?.length) return;
    yield value;
    buffer = new Uint8Array(value.buffer);
  }
}
