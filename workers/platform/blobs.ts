import { createHash } from "node:crypto";
import type { Bytes } from "../../core/encoding/bytes.ts";
import { digestOf, hexOf } from "../../core/encoding/digest.ts";
import { LIMITS } from "../../core/limits.ts";
import { Problem } from "../../core/problems.ts";
import type { ByteRanges } from "../../core/tasks/archive-bytes.ts";
import { ChunkStore } from "./chunks.ts";
import { checkBlobSize, concatenated, fill, putChecked, type Range, removeObject } from "./r2.ts";

export async function digestStream(stream: AsyncIterable<Uint8Array>): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of stream) hash.update(chunk);
  return `sha256:${hash.digest("hex")}`;
}

export const PARTS = "uploads/";

/** Of uploads that were never joined. It looks at up to 1,000 parts a call. */
export async function removePartsBefore(bucket: R2Bucket, time: number): Promise<void> {
  const { objects } = await bucket.list({ prefix: PARTS });
  const keys = objects.filter(({ uploaded }) => uploaded.getTime() < time).map(({ key }) => key);
  if (keys.length > 0) await bucket.delete(keys);
}

type StoredBlob = Pick<R2ObjectBody, "size" | "body" | "text" | "json">;

/** One org's bytes in R2, named by their digest. R2 itself checks each write against that digest. */
export class BlobStore {
  /** Holds the blobs that were uploaded in chunks. */
  readonly chunks: ChunkStore;
  readonly #bucket: R2Bucket;
  readonly #prefix: string;

  constructor(bucket: R2Bucket, prefix: string) {
    this.chunks = new ChunkStore(bucket, prefix);
    this.#bucket = bucket;
    this.#prefix = prefix;
  }

  async sizeOf(digest: string): Promise<number | null> {
    return (await this.#bucket.head(this.#key(digest)))?.size ?? (await this.chunks.blob(digest))?.size ?? null;
  }

  /** When it was last written, or null if it is not there. */
  async writtenAt(digest: string): Promise<number | null> {
    return (await this.#bucket.head(this.#key(digest)))?.uploaded.getTime() ?? null;
  }

  /** Only for a caller that knows who else holds the same bytes. */
  async remove(digest: string): Promise<void> {
    await removeObject(this.#bucket, this.#key(digest));
  }

  async get(digest: string, range?: Range): Promise<StoredBlob> {
    const object = await this.#bucket.get(this.#key(digest), range && { range });
    if (object) return object;
    const blob = await this.chunks.blob(digest);
    if (!blob) throw new Problem("not_found", `There is no blob ${digest}.`);
    const body = blob.stream(range);
    return { size: blob.size, body, text: () => new Response(body).text(), json: () => new Response(body).json() };
  }

  /** The end of a log, as text. */
  async tail({ digest, size }: { digest: string; size: number }): Promise<string> {
    const length = Math.min(size, LIMITS.outputBytes);
    return length === 0 ? "" : (await this.get(digest, { offset: size - length, length })).text();
  }

  async ranges(digest: string): Promise<ByteRanges> {
    const object = await this.#bucket.head(this.#key(digest));
    const blob = object
      ? { size: object.size, stream: async (range: Range) => (await this.get(digest, range)).body }
      : await this.chunks.blob(digest);
    if (!blob) throw new Problem("blob_missing", `Upload the blob ${digest} first: PUT /api/v1/blobs/{digest}.`);
    return {
      size: blob.size,
      read: async (offset, length, spare = new Uint8Array(length)) =>
        fill(await blob.stream({ offset, length }), spare),
    };
  }

  async add(bytes: Bytes): Promise<string> {
    const digest = await digestOf(bytes);
    await this.put(digest, bytes);
    return digest;
  }

  /** A stream must have a known length. */
  put(digest: string, body: ReadableStream | Bytes): Promise<void> {
    return putChecked(this.#bucket, this.#key(digest), digest, body);
  }

  async sizeOfPart(upload: string, part: number): Promise<number | null> {
    return (await this.#bucket.head(this.#partKey(upload, part)))?.size ?? null;
  }

  async putPart(upload: string, part: number, body: ReadableStream | Bytes): Promise<void> {
    await this.#bucket.put(this.#partKey(upload, part), body);
  }

  /** Streams the parts into one blob, then drops them. */
  async join(digest: string, upload: string, parts: number): Promise<void> {
    const keys = Array.from({ length: parts }, (_, index) => this.#partKey(upload, index + 1));
    // A blob that is there is written again while it has its parts, since retention spares what was just written.
    if ((await this.sizeOf(digest)) === null || (await this.#bucket.head(this.#partKey(upload, 1)))) {
      let size = 0;
      for (const [index, key] of keys.entries()) {
        const part = await this.#bucket.head(key);
        if (!part) throw new Problem("blob_missing", `Part ${index + 1} of this upload has not arrived.`);
        size += part.size;
      }
      checkBlobSize(size);
      await this.put(
        digest,
        concatenated(
          this.#bucket,
          keys.map((key) => ({ key })),
          size,
        ),
      );
    }
    await this.#bucket.delete(keys);
  }

  #key(digest: string): string {
    return `${this.#prefix}/blobs/${hexOf(digest)}`;
  }

  /** Outside the org's folder, so that one listing finds every org's abandoned parts. */
  #partKey(upload: string, part: number): string {
    return `${PARTS}${this.#prefix}/${upload}/${part}`;
  }
}
