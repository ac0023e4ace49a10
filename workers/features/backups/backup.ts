// One backup at a time. The table `_backup` is there from its beginning to its end.
import { BACKUP_LIMITS } from "../../../core/backups/limits.ts";
import type { BegunBackup } from "../../../core/backups/protocol.ts";
import { Problem } from "../../../core/problems.ts";
import type { Env } from "../../platform/env.ts";
import { SET_ASIDE } from "../../platform/r2.ts";
import { beingRestored, isRestoring } from "../../platform/restoring.ts";
import { quoted } from "../../platform/schema.ts";
import { publicKeys } from "../../platform/signing/signer.ts";
import { appliedMigrations, hasTable, layoutOf, runAll, savedTables } from "./layout.ts";
import { createShadow } from "./rows.ts";

interface Backup {
  id: string;
  heard_at: number;
  is_cut: number;
  migrations: number;
}

async function current(env: Env): Promise<Backup | null> {
  return (await hasTable(env, "_backup")) ? env.DB.prepare("select * from _backup").first<Backup>() : null;
}

export async function beginBackup(env: Env, id: string): Promise<BegunBackup> {
  if (await isRestoring(env)) throw beingRestored();
  const layout = layoutOf(env);
  const other = await current(env);
  if (other && other.id !== id && Date.now() - other.heard_at < BACKUP_LIMITS.silenceMs)
    throw new Problem("conflict", "Another backup is under way. If it was killed, try again in a minute.");
  if (other) await endBackup(env, other.id);
  const [tables, migrations, public_keys] = [
    await savedTables(env),
    await appliedMigrations(env),
    await publicKeys(env),
  ];
  // Of two that begin at once, one fails here, and is refused when it asks again.
  await runAll(env, [
    "create table _backup (id text, heard_at integer, is_cut integer, migrations integer)",
    env.DB.prepare("insert into _backup values (?, ?, 0, ?)").bind(id, Date.now(), migrations.length),
    ...tables.flatMap(createShadow),
  ]);
  await env.BLOBS.put(SET_ASIDE.marker, id);
  return { ...layout, migrations, tables: tables.map(({ name }) => name), public_keys };
}

/** Refuses a backup whose pages can no longer be trusted, and keeps one alive whose pages can. */
export async function requireBackup(env: Env, id: string, { isCut = false } = {}): Promise<Backup> {
  const backup = await current(env);
  if (backup?.id !== id) throw new Problem("gone", "This backup was silent for too long, and has ended. Take another.");
  if (backup.migrations !== (await appliedMigrations(env)).length)
    throw new Problem("gone", "The server was upgraded during this backup. Take another.");
  if (isCut && !backup.is_cut) throw new Problem("conflict", "This backup has no cut yet.");
  await env.DB.prepare("update _backup set heard_at = ? where id = ?").bind(Date.now(), id).run();
  return backup;
}

/** Safe to repeat. */
export async function endBackup(env: Env, id: string): Promise<void> {
  if ((await current(env))?.id !== id) return;
  await env.BLOBS.delete(SET_ASIDE.marker);
  const made = await env.DB.prepare(
    "select type, name from sqlite_master where name glob '_backup*' order by type desc",
  ).raw<[string, string]>();
  await runAll(
    env,
    made.map(([type, name]) => `drop ${type} if exists ${quoted(name)}`),
  );
}

/** Ends a backup whose command has died, and removes what was set aside for one that has ended. */
export async function clearAfterBackups(env: Env, now: number): Promise<void> {
  // Listed first: what is set aside for a backup that begins meanwhile must stay.
  const { objects } = await env.BLOBS.list({ prefix: SET_ASIDE.prefix });
  const backup = await current(env);
  if (backup && now - backup.heard_at > BACKUP_LIMITS.abandonedMs) await endBackup(env, backup.id);
  else if (backup) return;
  if (objects.length > 0) await env.BLOBS.delete(objects.map(({ key }) => key));
}

export async function endAnyBackup(env: Env): Promise<void> {
  const backup = await current(env);
  if (backup) await endBackup(env, backup.id);
}
