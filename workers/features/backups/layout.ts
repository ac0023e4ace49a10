import type { Layout } from "../../../core/backups/frames.ts";
import { Problem } from "../../../core/problems.ts";
import journal from "../../../migrations/meta/_journal.json" with { type: "json" };
import manifest from "../../../package.json" with { type: "json" };
import type { Env } from "../../platform/env.ts";
import { trackedBindings } from "../../platform/objects/tracked.ts";
import { LIST_TABLES, parentsFirst, type Table, type TableRow, tableOf } from "../../platform/schema.ts";

/** All that the Worker stores, besides its tracked objects. Rate limits and the receipts of forms are soon forgotten. */
const OTHER_STORES = { DB: "saved", BLOBS: "saved", CATALOG: "the release's", LIMITERS: "brief", RECEIPTS: "brief" };

/** A restore makes their rows anew. */
const LEDGERS = ["d1_migrations", "durable_objects"];

/** It refuses a Worker with a store that would be left out unnoticed. */
export function layoutOf(env: Env): Layout {
  const classes = trackedBindings();
  const unknown = Object.entries(env)
    .filter(([, value]) => typeof value === "object" && value !== null && value.constructor !== Object)
    .map(([binding]) => binding)
    .filter((binding) => !(binding in OTHER_STORES) && !classes.includes(binding));
  if (unknown.length > 0)
    throw new Problem("conflict", `A backup would leave out what the Worker stores in ${unknown.join(", ")}.`);
  return { release: manifest.version, migrations: journal.entries.map(({ tag }) => `${tag}.sql`), classes };
}

/** Parents first. */
export async function allTables({ DB }: Env): Promise<Table[]> {
  return parentsFirst((await DB.prepare(LIST_TABLES).all<TableRow>()).results.map(tableOf));
}

export async function savedTables(env: Env): Promise<Table[]> {
  return (await allTables(env)).filter(({ name }) => !LEDGERS.includes(name));
}

export async function appliedMigrations({ DB }: Env): Promise<string[]> {
  return (await DB.prepare("select name from d1_migrations order by name").raw<[string]>()).flat();
}

export async function hasTable({ DB }: Env, name: string): Promise<boolean> {
  return (await DB.prepare("select 1 from sqlite_master where name = ?").bind(name).first()) !== null;
}

/** In one transaction. */
export async function runAll({ DB }: Env, statements: (string | D1PreparedStatement)[]): Promise<void> {
  if (statements.length > 0)
    await DB.batch(statements.map((each) => (typeof each === "string" ? DB.prepare(each) : each)));
}
