import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Scope } from "../../core/accounts/roles.ts";
import type { Migration } from "../../core/backups/protocol.ts";
import { DEFAULT_PROJECT } from "../../core/evaluations/requests.ts";
import { newId } from "../../core/ids.ts";
import { Problem } from "../../core/problems.ts";
import { digestBytes } from "../../sandbox-runner/engine/host/files.ts";
import { PACKAGE_ROOT } from "../../sandbox-runner/engine/host/package.ts";
import type { Database } from "./side-door.ts";

const FOLDER = join(PACKAGE_ROOT, "migrations");

export function migrationNames(): string[] {
  return readdirSync(FOLDER)
    .filter((name) => name.endsWith(".sql"))
    .sort();
}

export function readMigration(name: string): Migration {
  const statements = readFileSync(join(FOLDER, name), "utf8").split("--> statement-breakpoint");
  return { name, statements: statements.map((each) => each.trim()).filter(Boolean) };
}

const LEDGER =
  "create table if not exists d1_migrations (id integer primary key autoincrement, name text unique, applied_at timestamp default current_timestamp not null)";

/** Keeps the same ledger as `wrangler d1 migrations apply`. All that are missing are applied, or none. */
export async function migrate(db: Database): Promise<void> {
  const [, ledger, triggers] = await db.batch([
    { sql: LEDGER },
    { sql: "select name from d1_migrations" },
    { sql: "select name from sqlite_master where type = 'trigger' and name glob '_backup*'" },
  ]);
  const applied = ledger?.results.map(({ name }) => String(name)) ?? [];
  const names = migrationNames();
  const unknown = applied.find((name) => !names.includes(name));
  if (unknown)
    throw new Problem(
      "unavailable",
      `This state was written by a later Assay (it has the migration ${unknown}). Upgrade.`,
    );
  const statements = names
    .filter((name) => !applied.includes(name))
    .flatMap((name) => [
      { sql: readMigration(name).statements.join("\n") },
      { sql: "insert into d1_migrations (name) values (?)", values: [name] },
    ]);
  // Those of a backup that died would keep a column from being dropped.
  const drops = triggers?.results.map(({ name }) => ({ sql: `drop trigger "${String(name)}"` })) ?? [];
  if (statements.length > 0) await db.batch([...drops, ...statements]);
}

/** An org with its default project, and a key that may do everything in it. Safe to repeat. */
export async function addOrg(db: Database, slug: string, apiKey: string): Promise<void> {
  const now = Date.now();
  const org = "(select id from orgs where slug = ?1)";
  await db.batch([
    {
      sql: "insert or ignore into orgs (slug, id, name, created_at) values (?1, ?2, ?1, ?3)",
      values: [slug, newId("org", now), now],
    },
    {
      sql: `insert or ignore into projects (org_id, id, slug, name, created_at) values (${org}, ?2, ?3, ?3, ?4)`,
      values: [slug, newId("prj", now), DEFAULT_PROJECT, now],
    },
    {
      sql: `insert into api_keys (org_id, id, name, hash, scopes, created_at) values (${org}, ?2, ?1, ?3, ?4, ?5)
        on conflict (hash) do update set scopes = excluded.scopes`,
      values: [slug, newId("key", now), digestBytes(apiKey), JSON.stringify(Scope.options), now],
    },
  ]);
}
