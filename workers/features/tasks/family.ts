import type { Bytes } from "../../../core/encoding/bytes.ts";
import { LIMITS, MiB } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import { type ByteRanges, rangesOfBytes } from "../../../core/tasks/archive-bytes.ts";
import { FAMILY_MARKER, invalidTask, overlayTask, type TaskEntry, type TaskFiles } from "../../../core/tasks/files.ts";
import { zipOf } from "../../../core/tasks/zip.ts";
import type { Env } from "../../platform/env.ts";
import { registered } from "../../platform/feature.ts";
import { inArchiveOrder, type Open } from "./listings.ts";

declare module "../../platform/feature.ts" {
  interface Feature {
    /** The ZIP of a family that ships with Assay. */
    shippedFamily?: (env: Env, name: string) => Promise<Bytes | null>;
  }
}

export async function findShippedFamily(env: Env, name: string): Promise<ByteRanges> {
  for (const find of registered("shippedFamily")) {
    const zip = await find(env, name);
    if (zip) return rangesOfBytes(zip);
  }
  const detail = `task.toml: the files of the family "${name}" are missing. Send a ZIP of environments/families/${name} as \`family\`, or use \`assay task push\`.`;
  throw new Problem("invalid_task", detail, ["family"]);
}

/** A version stands alone, so its archive is a new ZIP: the family's files, with the task's over them. */
export async function* zipWithFamily(own: TaskFiles, zip: ByteRanges, open: Open): AsyncGenerator<Uint8Array> {
  const lengthOf = (entry: TaskEntry) => entry.path.length + (entry.type === "link" ? entry.target.length : 0);
  const nameChars = [...own.values()].reduce<number>((left, entry) => left - lengthOf(entry), LIMITS.taskNameChars);
  const { files: family } = await open(zip, { nameChars, windowBytes: MiB, markers: [FAMILY_MARKER] });
  if (!family.has(FAMILY_MARKER)) throw invalidTask(`There is no ${FAMILY_MARKER} at the top of the family's ZIP.`);
  for await (const piece of zipOf(
    new Map(inArchiveOrder(overlayTask(family, own)).map((entry) => [entry.path, entry])),
  ))
    if (piece instanceof Uint8Array) yield piece;
}
