import { and, desc, eq, getTableColumns, gt, lt, type SQL, sql } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import type { SQLiteColumn, SQLiteTable, SQLiteUpdateSetSource } from "drizzle-orm/sqlite-core";
import { type Page, type PageQuery, toPage } from "../../core/pages.ts";
import { BlobStore } from "./blobs.ts";
import type { Env } from "./env.ts";

type Condition = SQL | undefined;
type OwnedTable = SQLiteTable & { orgId: SQLiteColumn };

interface Listing<Row, Item> {
  by: keyof Row & string;
  newestFirst?: boolean;
  where?: Condition[];
  toItem: (row: Row) => Item;
}

/** The only way to an org's rows, objects and blobs. */
export class Org {
  readonly id: string;
  readonly env: Env;
  readonly db: DrizzleD1Database;
  readonly blobs: BlobStore;
  /** Apart from the blobs, so that no upload, download or retention can name one. None is ever deleted. */
  readonly archives: BlobStore;

  constructor(env: Env, id: string) {
    this.id = id;
    this.env = env;
    this.db = drizzle(env.DB);
    this.blobs = new BlobStore(env.BLOBS, `orgs/${id}`);
    this.archives = new BlobStore(env.BLOBS, `orgs/${id}/archives`);
  }

  /** The condition of every query. */
  owns(table: { orgId: SQLiteColumn }, ...conditions: Condition[]): SQL | undefined {
    return and(eq(table.orgId, this.id), ...conditions);
  }

  select<Table extends OwnedTable>(table: Table, ...conditions: Condition[]) {
    return this.db
      .select()
      .from(table)
      .where(this.owns(table, ...conditions));
  }

  count(table: OwnedTable, ...conditions: Condition[]) {
    return this.db.$count(table, this.owns(table, ...conditions));
  }

  update<Table extends OwnedTable>(table: Table, values: SQLiteUpdateSetSource<Table>, ...conditions: Condition[]) {
    return this.db
      .update(table)
      .set(values)
      .where(this.owns(table, ...conditions));
  }

  delete<Table extends OwnedTable>(table: Table, ...conditions: Condition[]) {
    return this.db.delete(table).where(this.owns(table, ...conditions));
  }

  /** Its cursor is the last row's value in the column `by`, which must be unique among the rows. */
  async page<Table extends OwnedTable, Item>(
    table: Table,
    { cursor, limit }: PageQuery,
    { by, newestFirst, where = [], toItem }: Listing<Table["$inferSelect"], Item>,
  ): Promise<Page<Item>> {
    const column = getTableColumns(table)[by] as SQLiteColumn;
    const isAfter = cursor ? (newestFirst ? lt : gt)(column, cursor) : undefined;
    const query = this.select<OwnedTable>(table, ...where, isAfter).orderBy(newestFirst ? desc(column) : column);
    const rows: Table["$inferSelect"][] = await query.limit(limit + 1);
    const { items, next_cursor } = toPage(rows, limit, (row) => String(row[by]));
    return { items: items.map((row) => toItem(row)), next_cursor };
  }
}

/** A list as one parameter: D1 allows only 100 in a statement. */
export function among(column: SQLiteColumn | SQL, values: readonly (string | number)[]): SQL {
  return sql`${column} in (select value from json_each(${JSON.stringify(values)}))`;
}
