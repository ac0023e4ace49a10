// An object's storage holds more than JSON does. Such a value becomes {"$": kind, "value": …}, and so does an object that has a "$".
import { fromBase64, toBase64 } from "../../../core/encoding/bytes.ts";

const tagged = ($: string, value?: unknown) => ({ $, value });
const bytesIn = (value: unknown) => Uint8Array.from(fromBase64(value as string) ?? []);
const mapValues = (object: object, map: (value: unknown) => unknown) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value)]));

/** It throws on what it could not give back, and never drops it. */
export function toPlain(value: unknown): unknown {
  if (value === undefined) return tagged("undefined");
  if (typeof value === "bigint") return tagged("bigint", String(value));
  if (typeof value === "number" && !Number.isFinite(value)) return tagged("number", String(value));
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return Array.from(value, toPlain);
  if (value instanceof ArrayBuffer) return tagged("buffer", toBase64(new Uint8Array(value)));
  if (value instanceof Uint8Array) return tagged("bytes", toBase64(value));
  if (value instanceof Date) return tagged("date", toPlain(value.getTime()));
  if (value instanceof Map) return tagged("map", toPlain([...value]));
  if (value instanceof Set) return tagged("set", toPlain([...value]));
  if (Object.getPrototypeOf(value) !== Object.prototype)
    throw new Error(`A backup cannot hold ${Object.prototype.toString.call(value)}.`);
  return "$" in value ? tagged("object", toPlain(Object.entries(value))) : mapValues(value, toPlain);
}

const READERS = {
  undefined: () => undefined,
  bigint: (value) => BigInt(value as string),
  number: Number,
  buffer: (value) => bytesIn(value).buffer,
  bytes: bytesIn,
  date: (value) => new Date(value as number),
  map: (value) => new Map(value as [unknown, unknown][]),
  set: (value) => new Set(value as unknown[]),
  object: (value) => Object.fromEntries(value as [string, unknown][]),
} satisfies Record<string, (value: unknown) => unknown>;

export function fromPlain(plain: unknown): unknown {
  if (plain === null || typeof plain !== "object") return plain;
  if (Array.isArray(plain)) return plain.map(fromPlain);
  if (!("$" in plain)) return mapValues(plain, fromPlain);
  const { $, value } = plain as { $: keyof typeof READERS; value?: unknown };
  return READERS[$](fromPlain(value));
}
