import type { Child } from "hono/jsx";
import type { Page } from "../../../core/pages.ts";
import { useVisit, withQuery } from "./visit.ts";

export interface Column<Row> {
  head: string;
  cell(row: Row): Child;
  /** In small print under it, if there is one. */
  note?(row: Row): Child;
  /** The same, for words that need room. */
  brief?(row: Row): Child;
  /** Aligned right. */
  number?: boolean;
  /** The head is only for screen readers, as over a column of buttons. */
  quiet?: boolean;
}

interface TableProps<Row> {
  label: string;
  /** A page of a list gets its links to the others. */
  rows: readonly Row[] | Page<Row>;
  columns: Column<Row>[];
  /** A last column, of buttons. */
  actions?: (row: Row) => Child;
  /** In place of a table with no rows. */
  empty?: Child;
}

export function Table<Row>({ label, rows, columns, actions, empty }: TableProps<Row>) {
  const items = "items" in rows ? rows.items : rows;
  const all = actions ? [...columns, { head: "Actions", quiet: true, number: true, cell: actions }] : columns;
  return (
    <>
      {items.length === 0 ? empty : <Rows label={label} rows={items} columns={all} />}
      {"items" in rows && <Pager next={rows.next_cursor} />}
    </>
  );
}

/** On a narrow screen it scrolls sideways. */
function Rows<Row>({ label, rows, columns }: { label: string; rows: readonly Row[]; columns: Column<Row>[] }) {
  const classOf = ({ number }: Column<Row>) => (number ? "number" : undefined);
  return (
    <div class="table" role="group" aria-label={label} tabindex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th scope="col" class={classOf(column)}>
                {column.quiet ? <span class="unseen">{column.head}</span> : column.head}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {columns.map((column) => (
                <td class={classOf(column)}>
                  {column.cell(row)}
                  {column.note?.(row) && <small>{column.note(row)}</small>}
                  {column.brief && <small class="brief">{column.brief(row)}</small>}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** For a cursor-paged list: `next` is its `next_cursor`. The rest of the query is kept. */
export function Pager({ next }: { next: string | null }) {
  const { url } = useVisit();
  const isFirst = !url.searchParams.has("cursor");
  if (isFirst && next === null) return null;
  return (
    <div class="row pager">
      {!isFirst && (
        <a class="button" href={withQuery(url, { cursor: undefined })}>
          First page
        </a>
      )}
      {next !== null && (
        <a class="button" rel="next" href={withQuery(url, { cursor: next })}>
          Next page
        </a>
      )}
    </div>
  );
}

interface WindowProps {
  noun: string;
  /** Of the query's parameter that holds `from`, which counts from 1. */
  name: string;
  from: number;
  size: number;
  total: number;
  /** The id of the part of the page that its links lead back to. */
  anchor?: string | undefined;
}

/** For a list that is paged by position. */
export function Window({ noun, name, from, size, total, anchor }: WindowProps) {
  const { url } = useVisit();
  if (from === 1 && total <= size) return null;
  const to = (start: number) =>
    withQuery(url, { [name]: start > 1 ? start : undefined }) + (anchor ? `#${anchor}` : "");
  return (
    <div class="row">
      <span class="muted">
        {noun} {Math.min(from, total)} to {Math.min(from + size - 1, total)} of {total}
      </span>
      {from > 1 && (
        <a class="button" href={to(Math.min(from, total + 1) - size)}>
          Previous<span class="unseen"> {noun}</span>
        </a>
      )}
      {from + size <= total && (
        <a class="button" href={to(from + size)}>
          Next<span class="unseen"> {noun}</span>
        </a>
      )}
    </div>
  );
}
