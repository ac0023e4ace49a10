import { buildProgram, report, runProgram } from "./program.ts";
import { output, SIGNALS } from "./terminal/commands.ts";

// A log on a full disk must not end the process that writes it.
process.stderr.on("error", () => {});
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // `assay results | head` closes the pipe early. Anything else, such as a full disk, has lost the answer.
  if (error.code === "EPIPE") process.exit();
  console.error(`assay: standard output could not be written. ${error.message}`);
  process.exit(3);
});
// Left to itself Node would exit with 1, which says that a gate failed.
process.on("uncaughtException", (error) => void report(error).finally(() => process.exit(3)));

/** The process still dies of the signal, so that a shell's loop ends too. */
async function reportSignal(signal: NodeJS.Signals): Promise<void> {
  if (output.handlesSignals) return;
  (await import("./terminal/exit.ts")).failBySignal(signal);
  process.off(signal, onSignal);
  // A listener that only cleans up has stood back for this one. It raises the signal again when it is done.
  if (!process.emit(signal, signal)) process.kill(process.pid, signal);
}
const onSignal = (signal: NodeJS.Signals) => void reportSignal(signal);

const words = process.argv.slice(2);
// Already here, since loading the command can fail.
output.isJson = words.includes("--json");
if (output.isJson) for (const signal of SIGNALS) process.on(signal, onSignal);
void buildProgram(words).then((program) => runProgram(program, words));
