// R2 is read after the cut. Its objects never change, and one that is deleted meanwhile is set aside, so none is missed.
import pMap from "p-map";
import type { Frame } from "../../../core/backups/frames.ts";
import { AT_ONCE, BACKUP_LIMITS } from "../../../core/backups/limits.ts";
import { catalogKey } from "../../../core/tasks/catalog.ts";
import { PARTS } from "../../platform/blobs.ts";
import { concatenated, SET_ASIDE } from "../../platform/r2.ts";
import type { FramePage } from "./rows.ts";

const { pieceBytes } = BACKUP_LIMITS;
/** A Worker has six connections. */
const IN_PARALLEL = { concurrency: 6 };

/** The catalog comes with the release, and no row names the part of an upload. */
const LEFT_OUT = [catalogKey("tasks.json"), catalogKey("archives.json"), PARTS, SET_ASIDE.marker, SET_ASIDE.prefix];

/** The whole bucket is listed, and then what was set aside. An offset is inside the blob `after`. */
interface Place {
  prefix: string;
  after?: string;
  offset?: number;
}

async function readPiece(bucket: R2Bucket, key: string, offset: number, size?: number): Promise<Frame<"blob"> | null> {
  const options = size !== undefined && size <= pieceBytes ? {} : { range: { offset, length: pieceBytes } };
  const object = (await bucket.get(key, options)) ?? (await bucket.get(SET_ASIDE.prefix + key, options));
  if (!object) return null;
  const http = Object.entries(object.httpMetadata ?? {}).filter(([, value]) => typeof value === "string");
  return {
    kind: "blob",
    key,
    size: object.size,
    offset,
    http: Object.fromEntries(http),
    custom: object.customMetadata ?? {},
    body: new Uint8Array(await object.arrayBuffer()),
  };
}

export async function readBlobs(bucket: R2Bucket, cursor = '{"prefix":""}'): Promise<FramePage> {
  const { prefix, after, offset = 0 } = JSON.parse(cursor) as Place;
  const pageOf = (pieces: (Frame<"blob"> | null)[], place: Place | null): FramePage => {
    const frames = pieces.filter((piece) => piece !== null);
    const last = frames.at(-1);
    const end = last ? last.offset + last.body.length : 0;
    const next = last && end < last.size ? { prefix, after: prefix + last.key, offset: end } : place;
    return { frames, next: next && JSON.stringify(next) };
  };
  if (after !== undefined && offset > 0)
    return pageOf([await readPiece(bucket, after.slice(prefix.length), offset)], { prefix, after });

  const { objects, truncated } = await bucket.list({ prefix, startAfter: after, limit: AT_ONCE.blobs });
  const taken: { key: string; size: number }[] = [];
  let [seen, bytes] = [0, 0];
  for (const { key: listed, size } of objects) {
    const key = listed.slice(prefix.length);
    if (!LEFT_OUT.some((start) => key.startsWith(start))) {
      if (taken.length > 0 && bytes + size > pieceBytes) break;
      taken.push({ key, size });
      bytes += size;
    }
    seen++;
  }
  const pieces = await pMap(taken, ({ key, size }) => readPiece(bucket, key, 0, size), IN_PARALLEL);
  if (truncated || seen < objects.length) return pageOf(pieces, { prefix, after: objects[seen - 1]?.key ?? after });
  return pageOf(pieces, prefix === "" ? { prefix: SET_ASIDE.prefix } : null);
}

/** The pieces of a large blob come in order, and wait as the parts of an upload until the last is there. */
async function writePiece(bucket: R2Bucket, { key, size, offset, http, custom, body }: Frame<"blob">): Promise<void> {
  const metadata = { httpMetadata: http, customMetadata: custom };
  if (body.length === size) {
    await bucket.put(key, body, metadata);
    return;
  }
  const partAt = (at: number) => `${PARTS}restore/${key}/${at}`;
  await bucket.put(partAt(offset), body);
  if (offset + body.length < size) return;
  const parts = Array.from({ length: offset / pieceBytes + 1 }, (_, at) => ({ key: partAt(at * pieceBytes) }));
  // The first is gone only if this request is a repeat of one that succeeded.
  if (await bucket.head(partAt(0))) await bucket.put(key, concatenated(bucket, parts, size), metadata);
  else if ((await bucket.head(key))?.size !== size) throw new Error(`The first pieces of ${key} did not arrive.`);
  await bucket.delete(parts.map((part) => part.key));
}

export async function writeBlobs(bucket: R2Bucket, frames: Frame<"blob">[]): Promise<void> {
  // A blob that was set aside may come twice, and R2 takes one write a second to a key.
  const byKey = Map.groupBy(frames, ({ key }) => key).values();
  await pMap(
    byKey,
    async (pieces) => {
      for (const piece of new Map(pieces.map((each) => [each.offset, each])).values()) await writePiece(bucket, piece);
    },
    IN_PARALLEL,
  );
}
