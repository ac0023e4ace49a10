// A backup is a run of frames, in its file and on the wire. They are a stored format: see docs/reference/backups.md.
import { z } from "zod";
import { type Bytes, concat, fromUtf8, utf8 } from "../encoding/bytes.ts";
import { parseJson } from "../encoding/shapes.ts";
import { Problem } from "../problems.ts";
import { PublicKey } from "../signing/keys.ts";
import { BACKUP_LIMITS } from "./limits.ts";

/** What a server's storage looks like: its migrations in order, and the bindings of its objects. */
export const Layout = z.object({ release: z.string(), migrations: z.array(z.string()), classes: z.array(z.string()) });
export type Layout = z.infer<typeof Layout>;

export const Manifest = Layout.extend({
  started_at: z.iso.datetime(),
  public_keys: z.array(PublicKey),
  /** Tells whether a root secret is the server's, and nothing else about it. */
  secret_check: z.string(),
});
export type Manifest = z.infer<typeof Manifest>;

/** An id holds only in its own namespace, and a name in any. The name is null if it was never learnt. */
export const ObjectRef = z.object({ binding: z.string(), id: z.string(), name: z.string().nullable() });
export type ObjectRef = z.infer<typeof ObjectRef>;

const Count = z.int().min(0);
const Texts = z.record(z.string(), z.string());

export const Contents = z.object({
  rows: z.record(z.string(), Count),
  objects: Count,
  blobs: Count,
  blob_bytes: Count,
});
export type Contents = z.infer<typeof Contents>;

const Head = z.discriminatedUnion("kind", [
  Manifest.extend({ kind: z.literal("manifest") }),
  ObjectRef.extend({ kind: z.literal("object"), part: Count, parts: Count }),
  z.object({ kind: z.literal("rows"), table: z.string(), columns: z.array(z.string()).min(1), count: Count }),
  z.object({ kind: z.literal("blob"), key: z.string(), size: Count, offset: Count, http: Texts, custom: Texts }),
  Contents.extend({ kind: z.literal("end") }),
]);
type Head = z.infer<typeof Head>;
const Line = z.tuple([Count.max(BACKUP_LIMITS.frameBytes), Head]);

export type Frame<Kind extends Head["kind"] = Head["kind"]> = Extract<Head, { kind: Kind }> & { body: Bytes };

export const NO_BODY: Bytes = new Uint8Array();

/** For each frame, a line of JSON with its body's length and its head, and then the body. */
export function encodeFrames(frames: readonly Frame[]): Bytes {
  return concat(frames.flatMap(({ body, ...head }) => [utf8(`${JSON.stringify([body.length, head])}\n`), body]));
}

const malformed = (fault: string) => new Problem("invalid_request", `The backup is damaged: ${fault}.`);

/** It holds one frame at a time. */
export async function* decodeFrames(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): AsyncGenerator<Frame> {
  let line: Uint8Array[] = [];
  let open: Frame | undefined;
  let size = 0;
  for await (let rest of chunks) {
    while (rest.length > 0) {
      if (open) {
        const taken = rest.subarray(0, open.body.length - size);
        open.body.set(taken, size);
        [size, rest] = [size + taken.length, rest.subarray(taken.length)];
      } else {
        const end = rest.indexOf(10) + 1;
        line.push(rest.subarray(0, end || rest.length));
        size += end || rest.length;
        if (size > BACKUP_LIMITS.frameBytes) throw malformed("a frame's head has no end");
        if (end === 0) break;
        const parsed = parseJson(Line, fromUtf8(concat(line)));
        if (!parsed) throw malformed("a frame's head is not known");
        [open, line, size, rest] = [{ ...parsed[1], body: new Uint8Array(parsed[0]) }, [], 0, rest.subarray(end)];
      }
      if (size < open.body.length) continue;
      yield open;
      [open, size] = [undefined, 0];
    }
  }
  if (open || size > 0) throw malformed("it ends inside a frame");
}

/** Of one request or reply. */
export async function framesIn(message: ArrayBuffer): Promise<Frame[]> {
  const frames: Frame[] = [];
  for await (const frame of decodeFrames([new Uint8Array(message)])) frames.push(frame);
  return frames;
}
