import { fromUtf8 } from "../../../core/encoding/bytes.ts";
import { formatBytes, LIMITS } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import { withAllowance } from "../../../core/tasks/allowance.ts";
import type { ByteRanges } from "../../../core/tasks/archive-bytes.ts";
import { missingFamily } from "../../../core/tasks/formats/harbor.ts";
import { readTask } from "../../../core/tasks/formats/read.ts";
import { describeTask, type TaskFacts } from "../../../core/tasks/version.ts";
import { digestStream } from "../../platform/blobs.ts";
import type { Org } from "../../platform/org.ts";
import { type Staged, stage } from "../../platform/staged.ts";
import { findShippedFamily, zipWithFamily } from "./family.ts";
import { inArchiveOrder, withListings } from "./listings.ts";

export interface Inspection {
  facts: TaskFacts;
  name: string | null;
  /** The archive to store in place of the one given, if that lacked its family's files. The caller disposes of it. */
  merged?: Staged;
}

/** A ZIP that comes whole in one request. `what` names it to its sender. */
export async function receiveZip(
  org: Org,
  body: AsyncIterable<Uint8Array> | Uint8Array[],
  what: string,
  field?: string,
): Promise<Staged> {
  const notZip = new Problem(
    "invalid_task",
    `${what} is not a ZIP archive. Compress the folder as a ZIP, and send its own bytes.`,
    field === undefined ? undefined : [field],
  );
  async function* checked() {
    let [size, isZip] = [0, false];
    for await (const piece of body) {
      if (size === 0) isZip = "PK".startsWith(fromUtf8(piece.subarray(0, 2)));
      if ((size += piece.length) > LIMITS.partBytes)
        throw new Problem("too_large", `${what} may be at most ${formatBytes(LIMITS.partBytes)}.`);
      // Anything else is read to its end all the same, or its sender would see a reset in place of the reason.
      if (isZip) yield piece;
    }
    if (!isZip) throw notZip;
  }
  return stage(org, checked());
}

/** Every limit is checked before the files' contents are read. */
export async function inspect(org: Org, zip: ByteRanges, family?: ByteRanges): Promise<Inspection> {
  const found = await withListings(zip.size + (family?.size ?? 0), async (open) => {
    const { files, wrapper } = await open(zip, { nameChars: LIMITS.taskNameChars });
    const missing = await missingFamily(files);
    if (missing !== undefined) {
      const merged = await stage(
        org,
        zipWithFamily(files, family ?? (await findShippedFamily(org.env, missing)), open),
      );
      return { merged, name: wrapper };
    }
    if (family) {
      const detail = "family: task.toml names no family under [metadata.assay], or the ZIP has its files already.";
      throw new Problem("invalid_request", detail, ["family"]);
    }
    const spec = await readTask(withAllowance(files));
    return { facts: await describeTask(files, spec, digestStream, inArchiveOrder(files)), name: wrapper ?? spec.name };
  });
  if (!found.merged) return found;
  try {
    const { facts, name } = await inspect(org, found.merged);
    return { facts, name: found.name ?? name, merged: found.merged };
  } catch (error) {
    await found.merged[Symbol.asyncDispose]();
    throw error;
  }
}
