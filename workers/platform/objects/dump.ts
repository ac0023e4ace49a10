// All that one object stores, as lines of JSON in parts of about 1 MiB. This is a stored format.
import { type Bytes, concat, fromUtf8, utf8 } from "../../../core/encoding/bytes.ts";
import { MiB } from "../../../core/limits.ts";
import { IS_OURS, insertInto, LIST_TABLES, quoted, type TableRow, tableOf } from "../schema.ts";
import { fromPlain, toPlain } from "./values.ts";

type Line =
  | { schema: string[] }
  | { table: string; row: Record<string, SqlStorageValue> }
  | { key: string; value: unknown }
  | { alarm: number };

/** `first` is null if the dump waits in the object, to be read part by part. An empty object has no parts. */
export interface Dump {
  parts: number;
  first: Bytes | null;
}

function schemaOf(sql: SqlStorage): string[] {
  const listed = `select sql from sqlite_master where sql is not null and ${IS_OURS} order by rowid`;
  return [...sql.exec<{ sql: string }>(listed)].map((row) => row.sql);
}

export function isEmpty({ sql, kv }: DurableObjectStorage): boolean {
  return schemaOf(sql).length === 0 && [...kv.list({ limit: 1 })].length === 0;
}

function* linesOf(storage: DurableObjectStorage, alarm: number | null): Generator<Line> {
  if (isEmpty(storage)) return;
  const { sql, kv } = storage;
  const schema = schemaOf(sql);
  yield { schema };
  const tables = sql.exec<TableRow>(LIST_TABLES).toArray().map(tableOf);
  for (const { name, columns } of tables) {
    // Without the alias, a rowid takes the name of an integer primary key.
    const named = columns.map((column) => `${quoted(column)} as ${quoted(column)}`);
    for (const row of sql.exec(`select ${named.join()} from ${quoted(name)}`)) yield { table: name, row };
  }
  if (schema.some((statement) => /\bautoincrement\b/i.test(statement)))
    for (const row of sql.exec("select * from sqlite_sequence")) yield { table: "sqlite_sequence", row };
  for (const [key, value] of kv.list()) yield { key, value };
  if (alarm !== null) yield { alarm };
}

function* partsOf(lines: Iterable<Line>): Generator<Bytes> {
  let text = "";
  for (const line of lines) {
    text += `${JSON.stringify(toPlain(line))}\n`;
    if (text.length < MiB) continue;
    yield utf8(text);
    text = "";
  }
  if (text !== "") yield utf8(text);
}

/** It waits for nothing, so it is of one instant. One above `inlineBytes` stays in the object, and not in memory. */
export function dump(storage: DurableObjectStorage, alarm: number | null, inlineBytes: number): Dump {
  const { sql } = storage;
  dropDump(storage);
  let parts = 0;
  for (const bytes of partsOf(linesOf(storage, alarm))) {
    // Only a last part is under 1 MiB.
    if (parts === 0 && bytes.length < Math.min(inlineBytes, MiB)) return { parts: 1, first: bytes };
    if (parts === 0)
      sql.exec("create table if not exists _backup (part integer, at integer, bytes blob, primary key (part, at))");
    // A part can be larger than a row may be.
    for (let at = 0; at < bytes.length; at += MiB)
      sql.exec("insert into _backup values (?, ?, ?)", parts, at, bytes.slice(at, at + MiB).buffer);
    parts++;
  }
  return { parts, first: null };
}

export function readPart({ sql }: DurableObjectStorage, part: number): Bytes {
  const rows = sql.exec<{ bytes: ArrayBuffer }>("select bytes from _backup where part = ? order by at", part).toArray();
  if (rows.length === 0) throw new Error(`Part ${part} of an object's dump is gone.`);
  return concat(rows.map(({ bytes }) => new Uint8Array(bytes)));
}

export function dropDump({ sql }: DurableObjectStorage): void {
  // No table can be dropped while the object has a cursor open.
  if (sql.exec("select 1 from sqlite_master where name = '_backup'").toArray().length > 0)
    sql.exec("delete from _backup");
}

/** The first part goes into empty storage. Any other may be given again. */
export function loadPart(storage: DurableObjectStorage, bytes: Uint8Array): void {
  const { sql, kv } = storage;
  storage.transactionSync(() => {
    for (const text of fromUtf8(bytes).split("\n").slice(0, -1)) {
      const line = fromPlain(JSON.parse(text)) as Line;
      if ("schema" in line) for (const statement of line.schema) sql.exec(statement);
      else if ("key" in line) kv.put(line.key, line.value);
      else if ("alarm" in line) void storage.setAlarm(Math.max(line.alarm, Date.now()));
      else {
        if (line.table === "sqlite_sequence") sql.exec("delete from sqlite_sequence where name = ?", line.row.name);
        sql.exec(insertInto(line.table, Object.keys(line.row)), ...Object.values(line.row));
      }
    }
  });
}
