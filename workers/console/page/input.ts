import type { z } from "zod";
import { digestOf, hexOf } from "../../../core/encoding/digest.ts";
import { formatBytes } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import { invalidRequest } from "../../platform/http/router.ts";
import { plainly } from "./sentences.ts";
import { type Receive, readWithUploads, type Upload } from "./uploads.ts";

/** Throws the problem that the API would, in plainer words. */
export function parse<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value, { error: plainly });
  if (!result.success) throw invalidRequest(result.error);
  return result.data;
}

/** A page's query. A filter that was left blank is not there. */
export function queryOf<Schema extends z.ZodType>(c: { req: { url: string } }, schema: Schema): z.output<Schema> {
  return parse(schema, Object.fromEntries([...new URL(c.req.url).searchParams].filter(([, value]) => value !== "")));
}

/** The fields that the kit adds to a form. */
const OURS = /^(once|_page|_typed\..*)$/s;

/** With the content in it, a form that is changed after the Back button is a new request. */
async function keyOf(url: string, data: FormData): Promise<string> {
  const fields = [...data].map(async ([name, value]) => [
    name,
    typeof value === "string" ? value : [value.name, await digestOf(new Uint8Array(await value.arrayBuffer()))],
  ]);
  return hexOf(
    await digestOf(JSON.stringify([data.get("once") || crypto.randomUUID(), url, await Promise.all(fields)])),
  );
}

/** A form as it was sent. */
export class Input {
  readonly data: FormData;
  /** Its text fields, with LF line ends. A blank one is not there, so that a schema's default applies. */
  readonly values: Record<string, string | undefined>;
  /** The same for the same form with the same content. Give it to a function that takes an idempotency key. */
  readonly key: string;
  /** By field, the files of a form whose action takes them as they arrive. */
  readonly uploads: ReadonlyMap<string, Upload>;

  constructor(data: FormData, key: string, uploads = new Map<string, Upload>()) {
    this.uploads = uploads;
    this.data = data;
    this.key = key;
    this.values = Object.fromEntries(
      [...data].flatMap(([name, value]) =>
        typeof value === "string" && value.trim() && !OURS.test(name) ? [[name, value.replaceAll("\r\n", "\n")]] : [],
      ),
    );
  }

  static async read(request: Request, maxBytes: number, receive?: Receive): Promise<Input> {
    const tooLarge = new Problem("too_large", `This form may send at most ${formatBytes(maxBytes)}.`);
    if (Number(request.headers.get("content-length")) > maxBytes) throw tooLarge;
    let size = 0;
    const limit = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, out) => ((size += chunk.length) > maxBytes ? out.error(tooLarge) : out.enqueue(chunk)),
    });
    try {
      if (receive && request.body) {
        const count = (bytes: number) => {
          if ((size += bytes) > maxBytes) throw tooLarge;
        };
        const { data, uploads } = await readWithUploads(
          request.body,
          request.headers.get("content-type") ?? "",
          receive,
          count,
        );
        return new Input(data, await keyOf(request.url, data), uploads);
      }
      const data = await new Response(request.body?.pipeThrough(limit) ?? "", { headers: request.headers }).formData();
      return new Input(data, await keyOf(request.url, data));
    } catch {
      throw size > maxBytes ? tooLarge : new Problem("invalid_request", "The body must be a form.");
    }
  }

  /** Every value of a name, as of checkboxes. */
  all(name: string): string[] {
    return this.data.getAll(name).filter((value) => typeof value === "string");
  }

  /** NaN if it is no number, which a schema then refuses by name. */
  number(name: string): number | undefined {
    return this.values[name] === undefined ? undefined : Number(this.values[name]);
  }

  upload(name: string): Upload {
    const upload = this.uploads.get(name);
    if (upload) return upload;
    throw new Problem("invalid_request", "Choose a file.", [name]);
  }
}
