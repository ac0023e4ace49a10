import { randomUUID } from "node:crypto";
import { z } from "zod";
import { Contents, encodeFrames, type Frame, Layout } from "../../core/backups/frames.ts";
import { AT_ONCE, BACKUP_LIMITS, rowsPerStatement } from "../../core/backups/limits.ts";
import { BegunRestore, RestoredFrames } from "../../core/backups/protocol.ts";
import { messageOf, Problem } from "../../core/problems.ts";
import type { Call } from "../../sandbox-runner/engine/client/connection.ts";
import type { OperatorConnection } from "../connection/operator.ts";
import { migrationNames, readMigration } from "../local/database.ts";
import { badInput } from "../terminal/exit.ts";
import type { BackupFile } from "./file.ts";
import { type Progress, percent } from "./progress.ts";
import { PATIENCE_MS } from "./take.ts";

export interface RestoreOptions {
  /** Go on although the server has another root secret than the backup's. */
  withoutSecrets?: boolean | undefined;
  progress?: Progress;
  signal?: AbortSignal;
}

export interface Restored {
  contents: Contents;
  hasSecrets: boolean;
  /** How many objects had no place here. */
  leftOut: number;
}

const startsWith = (all: string[], first: string[]) => first.every((name, at) => all[at] === name);

/** A backup goes into its own release, or a later one. */
export function requireFit({ path, manifest }: BackupFile, target: Layout): void {
  const isLater = manifest.release.localeCompare(target.release, "en", { numeric: true }) > 0;
  const hasClasses = manifest.classes.every((name) => target.classes.includes(name));
  if (isLater || !hasClasses || !startsWith(target.migrations, manifest.migrations))
    throw badInput(
      `${path} is of a later Assay (${manifest.release}) than this one (${target.release}). Upgrade first.`,
    );
}

/** How many calls a Worker makes for it. */
function callsFor(frame: Frame): number {
  if (frame.kind === "rows") return Math.ceil(frame.count / rowsPerStatement(frame.columns.length));
  // The last piece of a large blob reads all the others.
  return frame.kind === "blob" && frame.body.length < frame.size ? AT_ONCE.calls : 2;
}

async function* inBatches(frames: AsyncIterable<Frame>): AsyncGenerator<Frame[]> {
  let [batch, bytes, calls]: [Frame[], number, number] = [[], 0, 0];
  for await (const frame of frames) {
    const isFull = bytes + frame.body.length > BACKUP_LIMITS.pieceBytes || calls + callsFor(frame) > AT_ONCE.calls;
    if (isFull && batch.length > 0) {
      yield batch;
      [batch, bytes, calls] = [[], 0, 0];
    }
    batch.push(frame);
    bytes += frame.body.length;
    calls += callsFor(frame);
  }
  if (batch.length > 0) yield batch;
}

/** Into a server that has no org and no account. All that can be refused is refused before anything changes. */
export async function restoreInto(
  connection: OperatorConnection,
  file: BackupFile,
  { withoutSecrets, progress, signal }: RestoreOptions = {},
): Promise<Restored> {
  const target = await connection.json(Layout, "/operator/layout");
  requireFit(file, target);
  if (!startsWith(migrationNames(), target.migrations))
    throw badInput(`${connection.url} runs a later Assay (${target.release}) than this command. Upgrade the command.`);
  const hasSecrets = await file.isOf(connection.rootSecret);
  if (!hasSecrets && !withoutSecrets)
    throw badInput(
      `${connection.url} has another ROOT_SECRET than the server of this backup, so its stored credentials and webhook secrets would not open. Give it the old one first: see docs/reference/backups.md. If that is lost, add --without-secrets.`,
    );

  const path = `/operator/restores/${randomUUID()}`;
  const ask = <Schema extends z.ZodType>(schema: Schema, step: string, call: Call) =>
    connection.json(schema, path + step, { method: "POST", signal, patienceMs: PATIENCE_MS, ...call });
  const migrations = target.migrations.map(readMigration);
  const later = migrations.splice(file.manifest.migrations.length);
  while (!(await ask(BegunRestore, "", { method: "PUT", json: { migrations } })).is_ready);

  const leftOut = new Set<string>();
  const send = async (frames: AsyncIterable<Frame>) => {
    for await (const batch of inBatches(frames))
      for (const id of (await ask(RestoredFrames, "/frames", { bytes: encodeFrames(batch) })).left_out) leftOut.add(id);
  };
  let end: unknown;
  async function* rowsAndBlobs(): AsyncGenerator<Frame> {
    for await (const frame of file.frames((share) => progress?.("Restoring rows and blobs", percent(share)))) {
      if (frame.kind === "rows" || frame.kind === "blob") yield frame;
      else if (frame.kind === "end") end = frame;
    }
  }
  async function* objects(): AsyncGenerator<Frame> {
    let count = 0;
    for await (const frame of file.frames()) {
      if (frame.kind === "manifest") continue;
      if (frame.kind !== "object") return;
      if (frame.part === 0) progress?.("Restoring objects", (++count).toLocaleString("en"));
      yield frame;
    }
  }
  try {
    await send(rowsAndBlobs());
    const contents = Contents.parse(end);
    await ask(z.object({}), "/migrations", { json: { rows: contents.rows, migrations: later } });
    // They are first in the file, but the list of them is a table of the present schema.
    await send(objects());
    await ask(z.object({}), "/finish", {});
    return { contents, hasSecrets, leftOut: leftOut.size };
  } catch (error) {
    const cause = signal?.aborted ? "It was interrupted." : messageOf(error);
    throw new Problem("unavailable", `The restore did not finish. ${cause} It is safe to run it again.`);
  }
}
