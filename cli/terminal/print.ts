import measure from "fast-string-truncated-width";
import { fromUtf8 } from "../../core/encoding/bytes.ts";
import { printable } from "../../core/encoding/text.ts";
import { output } from "./commands.ts";

/** The answer. Names and logs in it come from tasks and agents, so they never reach the terminal as escapes. */
export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** The value under `--json`, and otherwise the text. */
export function answer(value: unknown, text: string): void {
  if (output.isJson) printJson(value);
  else print(text);
}

export function printJson(value: unknown): void {
  output.hasDocument = true;
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

/** For a command that goes on running, so that a reader can take one line and need not wait for the end. */
export function printJsonLine(value: unknown): void {
  output.hasDocument = true;
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

/** As `printJson({ ...head, [name]: items })`, holding only an item at a time. */
export async function printJsonWith(head: object, name: string, items: AsyncIterable<unknown>): Promise<void> {
  const whole = JSON.stringify({ ...head, [name]: [] }, null, 2);
  let isFirst = true;
  for await (const item of items) {
    output.isMidLine = true;
    const before = isFirst ? whole.slice(0, whole.lastIndexOf("]")) : ",";
    isFirst = false;
    const text = before + `\n${JSON.stringify(item, null, 2)}`.replaceAll("\n", "\n    ");
    // A slow reader would otherwise leave it all queued here.
    await new Promise((written) => process.stdout.write(text, written));
  }
  Object.assign(output, { hasDocument: true, isMidLine: false });
  process.stdout.write(isFirst ? `${whole}\n` : "\n  ]\n}\n");
}

/** A file or a pipe gets the exact bytes, and a terminal must not get an agent's escapes. */
export function printBytes(bytes: Uint8Array): void {
  if (process.stdout.isTTY) print(fromUtf8(bytes).replaceAll("\r\n", "\n"));
  else process.stdout.write(bytes);
}

/** Progress and advice, which stay out of the way of `--json`. */
export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map((cell) => printable(cell.replace(/\s/g, " "))));
  const widths: number[] = [];
  for (const row of cells)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, measure(cell).width);
  const padded = (cell: string, column: number) => cell + " ".repeat((widths[column] ?? 0) - measure(cell).width);
  return cells.map((row) => row.map(padded).join("  ").trimEnd()).join("\n");
}

/** A table with a row for each item and a column for each key, or "" with no item. Null shows as a dash. */
export function listing<Item>(items: readonly Item[], rowOf: (item: Item) => Record<string, string | number | null>) {
  const rows = items.map(rowOf);
  const head = Object.keys(rows[0] ?? {}).map((key) => key.replaceAll("_", " ").toUpperCase());
  return table([head, ...rows.map((row) => Object.values(row).map((cell) => String(cell ?? "-")))]);
}

export function formatSeconds(ms: number | null): string {
  return ms === null ? "-" : `${(ms / 1000).toFixed(1)}s`;
}
