import { createHash } from "node:crypto";
import type { Bytes } from "../../core/encoding/bytes.ts";
import { hexOf } from "../../core/encoding/digest.ts";
import { Problem } from "../../core/problems.ts";
import { checkBlobSize, concatenated, notDigest, piecesOf, putChecked, type Range, removeObject } from "./r2.ts";

type Index = { digest: string; size: number }[];

/**
 * Blobs that are kept as a list of chunks, each named by its own digest. Two versions of a large task share most of them,
 * so neither such a blob nor a chunk that it lists is ever removed.
 */
export class ChunkStore {
  readonly #bucket: R2Bucket;
  readonly #prefix: string;

  constructor(bucket: R2Bucket, prefix: string) {
    this.#bucket = bucket;
    this.#prefix = prefix;
  }

  async sizeOf(chunk: string): Promise<number | null> {
    return (await this.#bucket.head(this.#key(chunk)))?.size ?? null;
  }

  /** When it was last written, or null if it is not there. */
  async writtenAt(chunk: string): Promise<number | null> {
    return (await this.#bucket.head(this.#key(chunk)))?.uploaded.getTime() ?? null;
  }

  /** Only for retention, which knows whether a blob lists it. */
  async remove(chunk: string): Promise<void> {
    await removeObject(this.#bucket, this.#key(chunk));
  }

  put(chunk: string, body: ReadableStream | Bytes): Promise<void> {
    return putChecked(this.#bucket, this.#key(chunk), chunk, body);
  }

  /** Reads the chunks through, and lists them as the blob only if they have its digest. */
  async join(digest: string, chunks: string[]): Promise<void> {
    if (await this.#bucket.head(this.#indexKey(digest))) return;
    const index: Index = [];
    for (const chunk of chunks) {
      const size = await this.sizeOf(chunk);
      if (size === null)
        throw new Problem("blob_missing", `Upload the chunk ${chunk} first: PUT /api/v1/chunks/{digest}.`);
      index.push({ digest: chunk, size });
    }
    const blob = this.#blobOf(index);
    checkBlobSize(blob.size);
    const hash = createHash("sha256");
    for await (const piece of piecesOf(blob.stream())) hash.update(piece);
    if (hash.digest("hex") !== hexOf(digest)) throw notDigest(digest);
    await this.#bucket.put(this.#indexKey(digest), JSON.stringify(index));
  }

  async blob(digest: string) {
    const index = await (await this.#bucket.get(this.#indexKey(digest)))?.json<Index>();
    return index ? this.#blobOf(index) : null;
  }

  #blobOf(index: Index) {
    const size = index.reduce((sum, chunk) => sum + chunk.size, 0);
    const stream = ({ offset, length }: Range = { offset: 0, length: size }) => {
      const objects: { key: string; range: Range }[] = [];
      let start = 0;
      for (const chunk of index) {
        const [from, to] = [Math.max(offset - start, 0), Math.min(offset + length - start, chunk.size)];
        if (from < to) objects.push({ key: this.#key(chunk.digest), range: { offset: from, length: to - from } });
        start += chunk.size;
      }
      return concatenated(this.#bucket, objects, Math.max(Math.min(length, size - offset), 0));
    };
    return { size, stream };
  }

  #key(chunk: string): string {
    return `${this.#prefix}/chunks/${hexOf(chunk)}`;
  }

  #indexKey(digest: string): string {
    return `${this.#prefix}/chunked/${hexOf(digest)}`;
  }
}
