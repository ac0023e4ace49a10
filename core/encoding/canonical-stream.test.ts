import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fromUtf8, readAll } from "./bytes.ts";
import { canonicalStream, LazyArray } from "./canonical-stream.ts";
import { canonicalJson } from "./digest.ts";

const textOf = async (value: unknown) => fromUtf8(await readAll(canonicalStream(value)));
const lazy = (items: unknown[]) => new LazyArray(() => ReadableStream.from(items));

test("the pieces add up to the canonical text, whichever arrays are lazy", async () => {
  const property = fc.asyncProperty(fc.jsonValue(), fc.array(fc.jsonValue()), async (value, items) => {
    const around = (list: unknown) => ({ z: [value, list, undefined], 10: list, 9: null, gone: undefined });
    expect(await textOf(around(lazy(items)))).toBe(canonicalJson(around(items)));
  });
  await fc.assert(property, { seed: 1 });
  const long = Array.from({ length: 20_000 }, (_, index) => [`é${index}`, index]);
  expect(await textOf([lazy(long)])).toBe(canonicalJson([long]));
});
