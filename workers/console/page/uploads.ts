import { Buffer } from "node:buffer";
import { Busboy } from "@fastify/busboy";
import { LIMITS } from "../../../core/limits.ts";
import { piecesOf } from "../../platform/r2.ts";
import type { Staged } from "../../platform/staged.ts";

const MAX_FORM_PARTS = 20;

/** Takes a file as it arrives. */
export type Receive = (bytes: AsyncIterable<Uint8Array>, fileName: string, field: string) => Promise<Staged>;

export interface Upload {
  name: string;
  /** It has settled. Its refusal waits here, so that the rest of the form is still read and can be shown again. */
  staged: Promise<Staged>;
}

/** For files too large for `formData`, which holds a form twice over. In `data`, each file is its name and digest. */
export async function readWithUploads(
  body: ReadableStream,
  contentType: string,
  receive: Receive,
  count: (bytes: number) => void,
) {
  const [data, uploads] = [new FormData(), new Map<string, Upload>()];
  const limits = { parts: MAX_FORM_PARTS, fieldSize: LIMITS.jsonBodyBytes };
  const parser = new Busboy({ headers: { "content-type": contentType }, limits });
  parser.on("field", (name, value) => data.append(name, value));
  parser.on("file", (field, file, name) => {
    file.on("error", () => {});
    if (!name || uploads.has(field)) return void file.resume();
    const staged = receive(file.iterator({ destroyOnReturn: false }), name, field);
    staged.catch(() => file.resume());
    uploads.set(field, { name, staged });
  });
  const finished = new Promise((resolve, reject) => parser.on("finish", () => resolve(null)).on("error", reject));
  finished.catch(() => {});
  for await (const piece of piecesOf(body)) {
    count(piece.length);
    await Promise.race([new Promise((resolve) => parser.write(Buffer.from(piece), resolve)), finished]);
  }
  parser.end();
  await finished;
  for (const [field, { name, staged }] of uploads)
    data.append(field, `${name} ${await staged.then(({ digest }) => digest, String)}`);
  return { data, uploads };
}
