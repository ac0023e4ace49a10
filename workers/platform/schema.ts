// What SQLite says of its own tables, in D1 or in an object. Backups read this, so that no table has to be listed.

export interface Table {
  name: string;
  /** Those that identify a row, and give its place. */
  keys: string[];
  /** With `rowid` first where there is one, since some lists are in its order. */
  columns: string[];
  /** The tables that it refers to. */
  parents: string[];
}

export type TableRow = Record<"name" | "sql" | "columns" | "parents", string>;

export const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** Leaves out what belongs to SQLite, to the platform, and to a backup or a restore that is under way. */
export const IS_OURS = ["sqlite_", "_cf_", "__miniflare", "_backup", "_restore"]
  .map((prefix) => `name not glob '${prefix}*'`)
  .join(" and ");

export const LIST_TABLES = `select name, sql,
    (select json_group_array(json_array(c.name, c.pk)) from pragma_table_info(m.name) c) as columns,
    (select json_group_array(f."table") from pragma_foreign_key_list(m.name) f) as parents
  from sqlite_master m where type = 'table' and ${IS_OURS} order by name`;

export function tableOf({ name, sql, columns, parents }: TableRow): Table {
  if (/^create virtual/i.test(sql)) throw new Error(`A backup cannot hold the virtual table ${name}.`);
  const all = JSON.parse(columns) as [name: string, placeInKey: number][];
  const hasRowid = !/\)[^)]*without\s+rowid[^)]*$/i.test(sql);
  const primary = all.filter(([, place]) => place > 0).sort((a, b) => a[1] - b[1]);
  return {
    name,
    keys: hasRowid ? ["rowid"] : primary.map(([column]) => column),
    columns: [...(hasRowid ? ["rowid"] : []), ...all.map(([column]) => column)],
    parents: JSON.parse(parents) as string[],
  };
}

/** Each after those that it refers to, so that rows can be loaded with every foreign key enforced. */
export function parentsFirst(tables: Table[]): Table[] {
  if (tables.length === 0) return [];
  const waits = ({ name, parents }: Table) => tables.some((each) => each.name !== name && parents.includes(each.name));
  const ready = tables.filter((table) => !waits(table));
  if (ready.length === 0) throw new Error(`A backup cannot order the tables ${tables.map(({ name }) => name).join()}.`);
  return [...ready, ...parentsFirst(tables.filter(waits))];
}

/** It replaces, so the same rows may be sent again. */
export function insertInto(table: string, columns: string[], rows = 1): string {
  const row = `(${columns.map(() => "?").join()})`;
  return `insert or replace into ${quoted(table)} (${columns.map(quoted).join()}) values ${Array(rows).fill(row).join()}`;
}
