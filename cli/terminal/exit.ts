import { SetupError } from "../../bin/tools.js";
import { messageOf, Problem } from "../../core/problems.ts";
import { output, SIGNALS } from "./commands.ts";
import { note } from "./print.ts";

/** The same for every command. */
export const EXIT = { done: 0, gateFailed: 1, badInput: 2, incomplete: 3 } as const;

export function badInput(detail: string): Problem {
  return new Problem("invalid_request", detail);
}

/** Says what went wrong, and sets the exit code. Under `--json`, a command that has not answered yet prints the problem. */
export function fail(error: unknown): void {
  const isOutside = error instanceof SetupError || (error instanceof Error && "syscall" in error);
  const isAborted = output.handlesSignals && error instanceof Error && error.name === "AbortError";
  const code = isOutside ? "unavailable" : isAborted ? "interrupted" : "internal";
  const problem = error instanceof Problem ? error : new Problem(code, messageOf(error));
  const isBug = error instanceof Error && error !== problem && code === "internal";
  note(`assay: ${isBug ? error.stack : problem.message}`);
  // On one line, since some commands print a line for each event.
  if (output.isJson && !output.hasDocument) {
    process.stdout.write(`${output.isMidLine ? "\n" : ""}${JSON.stringify(problem.toDocument())}\n`);
    Object.assign(output, { hasDocument: true, isMidLine: false });
  }
  process.exitCode = exitCodeFor(problem);
}

export function failBySignal(signal: NodeJS.Signals): void {
  if (output.isJson && !output.hasDocument) fail(new Problem("interrupted", `Ended by ${signal}.`));
}

/** What may work later with nothing changed is incomplete, and not bad input. */
export function exitCodeFor(problem: Problem): number {
  const { status, code } = problem.toDocument();
  if (status >= 500 || status === 429 || code === "not_finished") return EXIT.incomplete;
  return status === 409 ? EXIT.gateFailed : EXIT.badInput;
}

/** Aborts on Ctrl-C or a request to end. A second one ends the process at once. */
export function onInterrupt(): AbortSignal {
  const controller = new AbortController();
  let firstAt = 0;
  output.handlesSignals = true;
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      // One Ctrl-C can arrive twice: from the terminal, and passed on by npm or the launcher.
      if (controller.signal.aborted && Date.now() - firstAt > 500) {
        failBySignal(signal);
        process.exit(EXIT.incomplete);
      }
      firstAt ||= Date.now();
      controller.abort();
    });
  }
  return controller.signal;
}
