import picomatch from "picomatch/posix.js";
import { didYouMean } from "../../../core/encoding/spelling.ts";
import { clip } from "../../../core/encoding/text.ts";
import { Problem } from "../../../core/problems.ts";
import type { Choice, FetchContext } from "./context.ts";

/** `--include`, then `--exclude`, then `--limit`, over every list of tasks that one command names. */
export class TaskFilter {
  readonly #options: Choice;
  readonly #note: FetchContext["note"];
  readonly #seen: string[] = [];
  #taken = 0;

  constructor(options: Choice, note: FetchContext["note"]) {
    if ([options.include, options.exclude].flat().includes(""))
      throw new Problem("invalid_request", "--include or --exclude is empty.");
    this.#options = options;
    this.#note = note;
  }

  take<Task extends { name: string }>(tasks: readonly Task[]): Task[] {
    const { include, exclude = [], limit = Infinity } = this.#options;
    const [isIncluded, isExcluded] = [matcher(include ?? []), matcher(exclude)];
    for (const { name } of tasks) this.#seen.push(name);
    const matching = tasks.filter(({ name }) => (!include || isIncluded(name)) && !isExcluded(name));
    const taken = matching.slice(0, limit - this.#taken);
    this.#taken += taken.length;
    return taken;
  }

  /** A pattern that matches nothing is most often a typo, and would quietly change what is measured. */
  finish({ isStrict = false } = {}): void {
    const { include = [], exclude = [] } = this.#options;
    const isIdle = (pattern: string) => !this.#seen.some(matcher([pattern]));
    const idle = [...include, ...(isStrict ? exclude : [])].find(isIdle);
    if (idle !== undefined) {
      const hint = didYouMean(idle, this.#seen) || ` The names are: ${clip(this.#seen.join(", "), 200)}`;
      throw new Problem(
        "invalid_request",
        `--${include.includes(idle) ? "include" : "exclude"} ${idle}: no task has such a name.${hint}`,
      );
    }
    if (this.#seen.length > 0 && this.#taken === 0) throw new Problem("invalid_request", "--exclude leaves no task.");
    for (const pattern of exclude.filter(isIdle)) this.#note(`--exclude ${pattern}: no task has such a name.`);
  }
}

function matcher(patterns: string[]): (name: string) => boolean {
  const matches = picomatch(patterns, { dot: true, posix: true, nonegate: true });
  return (name) => matches(name);
}
