// What every row shares: rounds, clocks, and figures that are shown as a median with its range.
import { spawnSync } from "node:child_process";

/** One line of the report. A ratio is taken within each round, so that a slow minute slows both of its sides. */
export interface Figure {
  name: string;
  /** One for each round. */
  values: number[];
  unit: "×" | "ms" | "s" | "MB" | "";
  /** The most that the median may be. */
  target?: number;
  /** The least that it may be. */
  least?: number;
}

export interface Settings {
  /** Small sizes and few rounds. It shows that a row works, and its figures mean little. */
  quick: boolean;
  /** In place of the larger size, for the rows that take long: `many-trials`, `runners` and `stored-trials`. */
  trials?: number | undefined;
}

/** What a row's file exports as `measure`. A string is a note, such as why something was left out. */
export type Row = (settings: Settings) => AsyncIterable<Figure | string>;

export async function rounds<T>(count: number, round: (index: number) => T | Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (let index = 0; index < count; index++) results.push(await round(index));
  return results;
}

export function figure(name: string, values: number[], unit: Figure["unit"] = "ms"): Figure {
  return { name, values, unit };
}

export function ratio(name: string, values: number[], target?: number): Figure {
  return { name, values, unit: "×", target };
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? Number.NaN) + (sorted[sorted.length >> 1] ?? Number.NaN)) / 2;
}

/** In milliseconds. */
export async function timed(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Milliseconds for a program that must succeed. CPU time counts its children, and still means something under load. */
export function timeProgram(argv: string[], cwd: string): { wall: number; cpu: number } {
  // Extra trust roots slow every start of Node alike, and would flatter a ratio.
  const { NODE_EXTRA_CA_CERTS: _roots, ...env } = process.env;
  const script = 'TIMEFORMAT="%3R %3U %3S"; time "$@" >/dev/null';
  const options = { cwd, env: { ...env, LC_ALL: "C" }, encoding: "utf8" } as const;
  const { status, stderr } = spawnSync("bash", ["-c", script, "bash", ...argv], options);
  if (status !== 0) throw new Error(`${argv.join(" ")} failed: ${stderr}`);
  const [wall = 0, user = 0, system = 0] = (stderr.trim().split("\n").at(-1) ?? "").split(" ").map(Number);
  return { wall: wall * 1000, cpu: (user + system) * 1000 };
}

export function isMissed({ values, target, least }: Figure): boolean {
  if (least !== undefined) return !(median(values) >= least);
  return target !== undefined && !(median(values) <= target);
}

export function describe(shown: Figure): string {
  const { name, values, unit, target, least } = shown;
  const short = (value: number) => (Math.abs(value) >= 100 ? value.toFixed(0) : value.toPrecision(3));
  const middle = `${short(median(values))}${unit === "×" ? "" : " "}${unit}`;
  const range = `${short(Math.min(...values))} to ${short(Math.max(...values))}, ${values.length} rounds`;
  const bound = least === undefined ? `at most ${target}` : `at least ${least}`;
  const verdict = (target ?? least) === undefined ? "" : `${bound}${unit}: ${isMissed(shown) ? "MISSED" : "met"}`;
  return [name.padEnd(64), middle.padStart(9), (values.length > 1 ? range : "").padEnd(28), verdict]
    .join("  ")
    .trimEnd();
}
