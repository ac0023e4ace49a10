// What an evaluation keeps in D1 for each of its tasks would fill D1 by itself, so it is compressed.
import { Buffer } from "node:buffer";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { customType } from "drizzle-orm/sqlite-core";
import type { Plan } from "../../../core/evaluations/plan.ts";

/** A shorter text saves too little to pay for unpacking it. */
const WORTH_PACKING = 1000;

/** JSON, or for a long one, its DEFLATE in base64 as a JSON string. */
export function pack(value: object): string {
  const text = JSON.stringify(value);
  return text.length < WORTH_PACKING ? text : `"${deflateRawSync(text).toString("base64")}"`;
}

function unpack<Value extends object>(stored: Value | string): Value {
  return typeof stored === "string" ? JSON.parse(inflateRawSync(Buffer.from(stored, "base64")).toString()) : stored;
}

/** A column that SQL cannot look into. */
export function packedJson<Value extends object>(name: string) {
  return customType<{ data: Value; driverData: string }>({
    dataType: () => "text",
    toDriver: pack,
    fromDriver: (text) => unpack<Value>(JSON.parse(text)),
  })(name);
}

/** As an archived evaluation stores it. SQL can read every field but `tasks`. */
export function packPlan(plan: Plan): string {
  return JSON.stringify({ ...plan, tasks: JSON.parse(pack(plan.tasks)), task_count: plan.tasks.length });
}

export const planColumn = customType<{ data: Plan; driverData: string }>({
  dataType: () => "text",
  toDriver: (plan) => JSON.stringify(plan),
  fromDriver(text) {
    const { task_count: _, ...plan }: Plan & { task_count?: number } = JSON.parse(text);
    return { ...plan, tasks: unpack(plan.tasks) };
  },
});
