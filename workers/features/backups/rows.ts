// D1 has no transaction that outlasts a query. So from the cut on, triggers keep each row's old state in a shadow table,
// and a table is read as it was then while writes go on. `insert or replace` deletes without a trigger: do not use it in D1.
import type { Frame } from "../../../core/backups/frames.ts";
import { AT_ONCE } from "../../../core/backups/limits.ts";
import { utf8 } from "../../../core/encoding/bytes.ts";
import { Problem } from "../../../core/problems.ts";
import type { Env } from "../../platform/env.ts";
import { quoted, type Table } from "../../platform/schema.ts";
import { savedTables } from "./layout.ts";

export interface FramePage {
  frames: Frame[];
  next: string | null;
}

export const shadowOf = ({ name }: Table): string => quoted(`_backup_of_${name}`);

/** A shadow's columns are numbered, and have no types, so that each value stays as it is. */
const numbered = (prefix: string, names: string[]) => names.map((_, at) => `${prefix}${at}`);

/** The plus keeps the shadow's index in use, which the type of the table's column would prevent. */
const isShadowed = (table: Table, row: string) =>
  `exists (select 1 from ${shadowOf(table)} s where ${table.keys.map((key, at) => `s.k${at} = +${row}.${quoted(key)}`).join(" and ")})`;

export function createShadow(table: Table): string[] {
  const [shadow, keys, columns] = [shadowOf(table), numbered("k", table.keys), numbered("c", table.columns)];
  const of = (row: string, names: string[]) => names.map((name) => `${row}.${quoted(name)}`).join();
  const keepOld = `insert into ${shadow} select ${of("old", table.keys)}, 1, ${of("old", table.columns)}
    where not ${isShadowed(table, "old")};`;
  const markNew = `insert into ${shadow} (${keys.join()}, existed) select ${of("new", table.keys)}, 0
    where not ${isShadowed(table, "new")};`;
  return [
    `create table ${shadow} (${keys.join()}, existed, ${columns.join()}, primary key (${keys.join()})) without rowid`,
    // D1 finds the end of a trigger by these words in capitals.
    ...Object.entries({ insert: markNew, update: keepOld + markNew, delete: keepOld }).map(
      ([
        event,
        body,
      ]) => `CREATE TRIGGER ${quoted(`_backup_${event}_${table.name}`)} after ${event} on ${quoted(table.name)}
        when (select is_cut from _backup) BEGIN ${body} END`,
    ),
  ];
}

/** The first rows after a key, as they were at the cut: their keys, and then `pick` of their columns. */
function select(table: Table, after: unknown[], limit: number, pick: (columns: string[]) => string): string {
  const arm = (from: string, keys: string[], columns: string[], condition: string) => {
    const isAfter = after.length > 0 ? `(${keys.join()}) > (${after.map((_, at) => `?${at + 1}`).join()})` : "true";
    return `select ${keys.map((key, at) => `${key} as k${at}`).join()}, ${pick(columns)} from ${from} where ${isAfter} and ${condition}`;
  };
  const keys = numbered("k", table.keys);
  return `${arm(`${quoted(table.name)} t`, table.keys.map(quoted), table.columns.map(quoted), `not ${isShadowed(table, "t")}`)}
    union all ${arm(shadowOf(table), keys, numbered("c", table.columns), "existed")}
    order by ${keys.map((_, at) => at + 1).join()} limit ${limit}`;
}

export async function readRows(env: Env, name: string, cursor = "[]"): Promise<FramePage> {
  const table = (await savedTables(env)).find((each) => each.name === name);
  if (!table) throw new Problem("not_found", `There is no table ${name}.`);
  const after = JSON.parse(cursor) as unknown[];
  const read = (limit: number, pick: (columns: string[]) => string) =>
    env.DB.prepare(select(table, after, limit, pick))
      .bind(...after)
      .raw();
  // One row may have 2 MB, so the sizes come first.
  const sizes = await read(AT_ONCE.rows, (columns) =>
    columns.map((column) => `ifnull(length(cast(${column} as blob)), 0)`).join(" + "),
  );
  let [count, bytes] = [0, 0];
  for (; count < sizes.length && bytes < AT_ONCE.rowBytes; count++) bytes += Number(sizes[count]?.at(-1));
  if (count === 0) return { frames: [], next: null };
  const rows = await read(count, (columns) => columns.map((column, at) => `${column} as c${at}`).join());
  const width = table.keys.length;
  const body = utf8(JSON.stringify(rows.map((row) => row.slice(width))));
  const isLast = count === sizes.length && count < AT_ONCE.rows;
  return {
    frames: [{ kind: "rows", table: name, columns: table.columns, count: rows.length, body }],
    next: isLast ? null : JSON.stringify(rows.at(-1)?.slice(0, width)),
  };
}
