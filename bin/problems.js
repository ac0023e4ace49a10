// How the launcher fails under --json, before the command line's own code can. core/problems.ts has the same codes.
import { writeSync } from "node:fs";

export const SIGNALS = /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"]);

const PROBLEMS = {
  internal: { status: 500, title: "Assay failed" },
  unavailable: { status: 503, title: "Something that Assay needs is not available" },
  interrupted: { status: 503, title: "A signal ended the command" },
};

const isJson = process.argv.includes("--json");

/** @param {keyof typeof PROBLEMS} code @param {string} detail @param {string} [trace] */
export function printProblem(code, detail, trace = detail) {
  console.error(`assay: ${trace}`);
  const problem = { type: `urn:assay:problem:${code}`, ...PROBLEMS[code], code, detail };
  if (isJson) writeSync(1, `${JSON.stringify(problem)}\n`);
}

/** The process still dies of the signal. Returns the way to stop listening. */
export function reportSignals() {
  const stop = () => {
    for (const signal of SIGNALS) process.off(signal, report);
  };
  /** @param {NodeJS.Signals} signal */
  function report(signal) {
    stop();
    printProblem("interrupted", `Ended by ${signal}, before the command had started.`);
    process.kill(process.pid, signal);
  }
  if (isJson) for (const signal of SIGNALS) process.on(signal, report);
  return stop;
}
