import { fromUtf8 } from "../../../core/encoding/bytes.ts";
import { LIMITS } from "../../../core/limits.ts";

/** What each `RUN` of a task's builds printed. Services are built side by side, so an instruction is added whole. */
export class BuildLog {
  #entries: string[] = [];
  #chars = 0;
  #dropped = 0;

  /** The oldest instructions make room, since a build fails at its last. */
  readonly add = (instruction: string, output: Uint8Array<ArrayBuffer>): void => {
    const entry = `${`# ${instruction}\n${fromUtf8(output)}`.trimEnd()}\n`;
    this.#entries.push(entry);
    this.#chars += entry.length;
    for (; this.#chars > LIMITS.outputBytes && this.#entries.length > 1; this.#dropped++)
      this.#chars -= this.#entries.shift()?.length ?? 0;
  };

  get text(): string {
    return (
      (this.#dropped > 0 ? `[assay: earlier instructions left out: ${this.#dropped}]\n` : "") + this.#entries.join("")
    );
  }
}
