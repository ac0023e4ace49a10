// A restore builds the backup's own schema, loads it, and then migrates it as an upgrade would. While the table `_restore`
// is there, the server serves nobody else. One that was cut off is begun again.
import { drizzle } from "drizzle-orm/d1";
import { type Frame, NO_BODY, type ObjectRef } from "../../../core/backups/frames.ts";
import { AT_ONCE, rowsPerStatement } from "../../../core/backups/limits.ts";
import type { Migration } from "../../../core/backups/protocol.ts";
import { fromUtf8 } from "../../../core/encoding/bytes.ts";
import { messageOf, Problem } from "../../../core/problems.ts";
import type { Env } from "../../platform/env.ts";
import { durableObjects } from "../../platform/objects/tables.ts";
import { insertInto, quoted } from "../../platform/schema.ts";
import { deploymentSigner } from "../../platform/signing/signer.ts";
import { signingKeys } from "../../platform/signing/tables.ts";
import { endAnyBackup } from "./backup.ts";
import { writeBlobs } from "./blobs.ts";
import { allTables, hasTable, runAll, savedTables } from "./layout.ts";
import { isAmong, listObjects, namespaceOf, selectObjects, stubOf } from "./objects.ts";

/** `triggers` are the schema's own, which must not fire for rows that are only put back. Null once they are back. */
async function requireRestore(env: Env, id: string): Promise<{ triggers: string | null }> {
  const query = env.DB.prepare("select triggers from _restore where id = ?").bind(id);
  const restore = (await hasTable(env, "_restore")) && (await query.first<{ triggers: string | null }>());
  if (!restore) throw new Problem("gone", "Another restore has taken this one's place.");
  return restore;
}

/** The check and the closing are one transaction, so nobody signs up in between. */
async function close(env: Env, id: string): Promise<void> {
  if (await hasTable(env, "_restore")) return runAll(env, [env.DB.prepare("update _restore set id = ?").bind(id)]);
  const isUsed = "exists (select 1 from orgs) or exists (select 1 from users)";
  try {
    await runAll(env, [
      "create table _restore (id text not null, triggers text)",
      env.DB.prepare(`insert into _restore (id) select iif(${isUsed}, null, ?)`).bind(id),
    ]);
  } catch (error) {
    if (!messageOf(error).includes("_restore.id")) throw error;
    throw new Problem(
      "invalid_request",
      "This server is in use: it has an org or an account. Nothing was changed. Restore into a new one, before anyone signs up: see docs/reference/backups.md.",
    );
  }
}

const applying = ({ DB }: Env, migrations: Migration[]) =>
  migrations.flatMap(({ name, statements }) => [
    ...statements,
    DB.prepare("insert into d1_migrations (name) values (?)").bind(name),
  ]);

/** False if there are more objects of an earlier try to erase. */
export async function beginRestore(env: Env, id: string, migrations: Migration[]): Promise<boolean> {
  await close(env, id);
  await endAnyBackup(env);
  const left = await selectObjects(env, undefined, AT_ONCE.calls);
  await Promise.all(left.map((object) => stubOf(env, object).restorePart(0, NO_BODY)));
  await drizzle(env.DB).delete(durableObjects).where(isAmong(left));
  if (left.length === AT_ONCE.calls) return false;

  const old = (await allTables(env)).filter(({ name }) => name !== "d1_migrations").toReversed();
  await runAll(env, [
    ...old.map(({ name }) => `drop table ${quoted(name)}`),
    "delete from d1_migrations",
    ...applying(env, migrations),
  ]);
  const triggers = await env.DB.prepare("select name, sql from sqlite_master where type = 'trigger'").raw<string[]>();
  await runAll(env, [
    env.DB.prepare("update _restore set triggers = ?").bind(JSON.stringify(triggers.map(([, create]) => create))),
    ...triggers.map(([name = ""]) => `drop trigger ${quoted(name)}`),
    // What a migration put in is in the backup too, unless it was deleted.
    ...(await savedTables(env)).toReversed().map(({ name }) => `delete from ${quoted(name)}`),
  ]);
  return true;
}

/** Values are bound, and never part of a statement, which may have only 100 KB. */
function insertsOf({ DB }: Env, { table, columns, body }: Frame<"rows">): D1PreparedStatement[] {
  const [rows, size] = [JSON.parse(fromUtf8(body)) as unknown[][], rowsPerStatement(columns.length)];
  return Array.from({ length: Math.ceil(rows.length / size) }, (_, at) => {
    const some = rows.slice(at * size, (at + 1) * size);
    return DB.prepare(insertInto(table, columns, some.length)).bind(...some.flat());
  });
}

/** Null if only its id is known, and that is of another namespace. */
function placeOf(env: Env, { binding, id, name }: ObjectRef): ObjectRef | null {
  const namespace = namespaceOf(env, binding);
  try {
    return { binding, name, id: (name === null ? namespace.idFromString(id) : namespace.idFromName(name)).toString() };
  } catch {
    return null;
  }
}

/** Safe to repeat. Returns the ids of the objects that have no place here. */
export async function restoreFrames(env: Env, id: string, frames: Frame[]): Promise<string[]> {
  await requireRestore(env, id);
  await runAll(
    env,
    frames.flatMap((frame) => (frame.kind === "rows" ? insertsOf(env, frame) : [])),
  );
  await writeBlobs(
    env.BLOBS,
    frames.filter((frame) => frame.kind === "blob"),
  );
  const parts = frames.flatMap((frame) => (frame.kind === "object" ? { frame, place: placeOf(env, frame) } : []));
  await listObjects(
    env,
    parts.flatMap(({ place }) => place ?? []),
  );
  await Promise.all(
    [...Map.groupBy(parts, ({ frame }) => frame.id).values()].map(async (inOrder) => {
      for (const { frame, place } of inOrder) if (place) await stubOf(env, place).restorePart(frame.part, frame.body);
    }),
  );
  return parts.flatMap(({ frame, place }) => (place || frame.parts === 0 ? [] : frame.id));
}

/** Once every table has as many rows as the backup. Safe to repeat. */
export async function migrateRestored(env: Env, id: string, rows: Record<string, number>, later: Migration[]) {
  const { triggers } = await requireRestore(env, id);
  if (triggers === null) return;
  for (const { name } of await savedTables(env)) {
    const count = await env.DB.prepare(`select count(*) as count from ${quoted(name)}`).first<number>("count");
    if (count !== rows[name])
      throw new Problem("conflict", `The table ${name} has ${count} rows, and the backup ${rows[name] ?? "lacks it"}.`);
  }
  const creates = JSON.parse(triggers) as string[];
  await runAll(env, [...creates, ...applying(env, later), "update _restore set triggers = null"]);
}

/** Opens the server. Safe to repeat. */
export async function finishRestore(env: Env, id: string): Promise<void> {
  if (!(await hasTable(env, "_restore"))) return;
  if ((await requireRestore(env, id)).triggers !== null) throw new Problem("conflict", "It is not migrated yet.");
  // A key is recorded only the first time that it is loaded, and that row may have gone with the old tables.
  const { publicKey } = await deploymentSigner(env);
  await drizzle(env.DB).insert(signingKeys).values({ publicKey, firstUsedAt: Date.now() }).onConflictDoNothing();
  await runAll(env, ["drop table _restore"]);
}
