import { utf8 } from "./bytes.ts";
import { canonicalJson } from "./digest.ts";
import { compareText } from "./text.ts";

const PIECE_CHARS = 32_768;

/** An array whose items are made only as it is written. */
export class LazyArray {
  readonly items: () => AsyncIterable<unknown>;

  constructor(items: () => AsyncIterable<unknown>) {
    this.items = items;
  }
}

/** The bytes of `canonicalJson`, in pieces, for plain data with `LazyArray`s that would not fit in memory as one text. */
export async function* canonicalStream(value: unknown): AsyncGenerator<Uint8Array> {
  let text = "";
  for (const part of partsOf(value)) {
    if (typeof part === "string") text += part;
    else {
      let comma = "";
      text += "[";
      for await (const item of part.items()) {
        text += comma + canonicalJson(item);
        comma = ",";
        if (text.length < PIECE_CHARS) continue;
        yield utf8(text);
        text = "";
      }
      text += "]";
    }
  }
  yield utf8(text);
}

function* partsOf(value: unknown): Generator<string | LazyArray> {
  if (value instanceof LazyArray) return yield value;
  if (typeof value !== "object" || value === null) return yield canonicalJson(value);
  const isList = Array.isArray(value);
  const members = Object.entries(value).filter(([, member]) => isList || member !== undefined);
  if (!isList) members.sort(([a], [b]) => compareText(a, b));
  yield isList ? "[" : "{";
  for (const [position, [name, member]] of members.entries()) {
    yield `${position > 0 ? "," : ""}${isList ? "" : `${canonicalJson(name)}:`}`;
    yield* partsOf(member);
  }
  yield isList ? "]" : "}";
}
