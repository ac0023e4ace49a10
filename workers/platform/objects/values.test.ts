import { expect, test } from "vitest";
import { fromPlain, toPlain } from "./values.ts";

test("what JSON would lose or mistake comes back as it was", () => {
  const values = [
    { absent: undefined, never: Infinity, unknown: Number.NaN, large: 2n ** 64n, list: [undefined, null] },
    [new Uint8Array([0, 255]), new Uint8Array([1]).buffer, new Date(5), new Map([[1, new Set(["a"])]])],
    { $: "undefined", value: { $: 1 } },
    JSON.parse('{"__proto__": {"a": 1}, "text": "\\u0000\\ud800\\n"}'),
  ];
  for (const value of values) expect(fromPlain(JSON.parse(JSON.stringify(toPlain(value))))).toStrictEqual(value);
  expect(() => toPlain({ pattern: /a/ })).toThrow("cannot hold [object RegExp]");
});
