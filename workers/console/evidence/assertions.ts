// Finds the failing tests in a grader's output. It is a guess for the eye, and decides no score.
import { clip } from "../../../core/encoding/text.ts";
import { withoutColours } from "../../../core/transcripts/transcript.ts";

const [MOST_PASSAGES, MOST_LINES, LINE_CHARS, LONGEST_REPORT] = [5, 12, 240, 400];

export interface Passage {
  /** From 1. */
  line: number;
  text: string;
}

/** How one kind of program reports a failure. */
interface Format {
  starts: RegExp;
  /** The line after a report. The start of the next one ends it too. */
  ends: RegExp;
  /** Reports count only under such a heading, and until `leaves`. */
  enters?: RegExp;
  leaves?: RegExp;
  /** The lines of a report that are worth showing. None, if it is no failure of its own. */
  choose?: (report: string[], above: string[]) => string[];
}

const PASSES = /^\s*(ok\b|(--- )?PASS(ED)?\b|[✔✓√] |[#ℹ] |={5}|_{5}|fail(ed|ures?)?:? 0\b)/i;
const FAILS = /^\s*\[?(FAIL(ED|URE)?\b\W*(?!0\b)\w|[✖✗✘×] )|\S \.*\s*FAILED\b/;
const NOISE =
  /^[\s^~=⎯|-]*$|^\s*(\d+ ?\||(duration_ms|type|failureType|code|name|operator|generatedMessage|diff|stack): |\}$)|node:(internal|async_hooks)|node_modules|\(<anonymous>\)/;
const FRAME = /^\s+at \S/;

const head = (report: string[]) => report.slice(0, MOST_LINES);
/** Python names the failure last. */
const bothEnds = (report: string[]) =>
  report.length <= MOST_LINES ? report : [report[0] ?? "", "…", ...report.slice(2 - MOST_LINES)];

function fromPytest([heading = "", ...rest]: string[]): string[] {
  const report = [heading.replace(/^_+ | _+$/g, ""), ...rest];
  if (!report.some((line) => line.startsWith("E "))) return bothEnds(report);
  const isShortFrame = (line = "") => /^\S+:\d+: in /.test(line);
  const kept = report.filter((line, at) => at === 0 || /^([>E] |\S+:\d+: )/.test(line) || isShortFrame(report[at - 1]));
  const lastE = kept.findLastIndex((line) => line.startsWith("E "));
  const firstE = kept.findLastIndex((line, at) => at < lastE && !line.startsWith("E ")) + 1;
  return bothEnds(kept.filter((_, at) => at < firstE + MOST_LINES / 2 || at > lastE));
}

/** With -v, a test's own lines come before its verdict. */
function fromGo([verdict = "", ...rest]: string[], above: string[]): string[] {
  const name = verdict.split(" ")[2];
  let isOwn = false;
  const own = above.filter((line) => {
    if (/^(===|---) /.test(line)) isOwn = line.startsWith("=") && line.split(/[\s/]+/)[2] === name;
    return isOwn && /^\s/.test(line);
  });
  return head([verdict, ...own, ...rest]);
}

/** Test runners, whose reports name the test. Where there is one, nothing else that was printed is a failure. */
const RUNNERS: Format[] = [
  // pytest. Under -rA, a test that passes has such a heading too.
  {
    enters: /^=+ (FAILURES|ERRORS) =+$/,
    leaves: /^=+ /,
    starts: /^_+ .*[^_ ].* _+$/,
    ends: /^(=+ |-+ Captured )/,
    choose: fromPytest,
  },
  // unittest
  { enters: /^={70}$/, leaves: /^-{70}$/, starts: /^(FAIL|ERROR): /, ends: /^(={70}$|Ran \d+ test)/, choose: bothEnds },
  // TAP
  {
    starts: /^\s*not ok\b(?!.*# (TODO|SKIP))/i,
    ends: /^\s*((not )?ok\b|\.\.\.$|\d+\.\.\d+|# (Subtest|tests|fail)\b)/,
    choose: (report) => (report.some((line) => /error: '\d+ subtests? failed'/.test(line)) ? [] : head(report)),
  },
  // node:test
  { enters: /^✖ failing tests:/, starts: /^✖ /, ends: /^(test at |[⚠✔ℹ] )/ },
  // go test
  { starts: /^--- FAIL: /, ends: /^(?!panic: )\S/, choose: fromGo },
  // Cargo
  { starts: /^thread '.*' .*panicked at /, ends: /^($|note: |stack backtrace:|FAILED$|test )/ },
  // Jest and Vitest
  { starts: /^\s*(● (?!Console$)|FAIL .* [>[] )/, ends: /^\s*(● |⎯|PASS |FAIL |Test (Suites|Files)\b)/ },
  // Mocha, RSpec, Minitest and JUnit 4
  {
    enters: /^\s*(\d+ failing|Failures:|There w(as|ere) \d+ failures?:|Finished in .* runs\/s.*)$/,
    starts: /^\s*\d+\) /,
    ends: /^(Finished in |FAILURES!!!|\d+ runs, )/,
  },
  // Maven
  { starts: /^(?!.*Tests run:).*<<< (FAILURE|ERROR)!/, ends: /^\[(INFO|ERROR|WARNING)\]/ },
];

const SCRIPT: Format = { starts: FAILS, ends: PASSES };
const TRACEBACK: Format = {
  starts: /^Traceback \(most recent call last\):/,
  ends: PASSES,
  choose: (report) =>
    bothEnds(report.slice(0, report.findIndex((line, at) => at > 0 && /^\S/.test(line)) + 1 || undefined)),
};
const ERROR: Format = {
  starts: /^\s*(\w*(Error|Exception)\b|fail(ed|ure)?\b(?!:? 0\b)|assert(ion)? .*fail)/i,
  ends: PASSES,
};

/** Of a stack, only the first frame of the task's own code says where. */
function withoutNoise([first = "", ...rest]: string[]): string[] {
  const kept = rest.filter((line) => !NOISE.test(line));
  const frame = kept.findIndex((line) => FRAME.test(line) && !/ at (org\.junit|java|jdk)\./.test(line));
  return [first, ...kept.filter((line, at) => at === frame || !FRAME.test(line))];
}

function passagesIn(lines: string[], { starts, ends, enters, leaves, choose = head }: Format): Passage[] {
  const found: Passage[] = [];
  let isInside = !enters;
  for (const [at, line] of lines.entries()) {
    if (enters?.test(line)) isInside = true;
    else if (leaves?.test(line)) isInside = false;
    else if (isInside && starts.test(line)) {
      let end = at + 1;
      const isOver = (next: string | undefined) => next === undefined || ends.test(next) || starts.test(next);
      while (end < at + LONGEST_REPORT && !isOver(lines[end])) end++;
      const chosen = choose(withoutNoise(lines.slice(at, end)), lines.slice(Math.max(at - MOST_LINES * 4, 0), at));
      if (chosen.length > 0) found.push({ line: at + 1, text: chosen.join("\n") });
      if (found.length === MOST_PASSAGES) break;
    }
  }
  return found;
}

/** As search and audit count them. */
export function linesOf(log: string): string[] {
  return withoutColours(log).replace(/\n$/, "").split("\n");
}

const briefLines = (log: string) => linesOf(log).map((line) => clip(line.trimEnd(), LINE_CHARS));

/** The first few failures. Tests that pass may print errors too, so a mere error counts only if nothing else does. */
export function failingPassages(log: string): Passage[] {
  const lines = briefLines(log);
  const first = (format: Format) => passagesIn(lines, format);
  const last = (format: Format) => {
    const start = lines.findLastIndex((line) => format.starts.test(line));
    const found = start < 0 ? [] : passagesIn(lines.slice(start), format);
    return found.map(({ text }) => ({ line: start + 1, text }));
  };
  const reported = RUNNERS.flatMap(first).toSorted((a, b) => a.line - b.line);
  if (reported.length > 0) return reported.slice(0, MOST_PASSAGES);
  const [failed, traceback] = [first(SCRIPT), last(TRACEBACK)];
  const isShown = ({ text }: Passage) => failed.some((each) => each.text.includes(text));
  const found = [...traceback.filter((each) => !isShown(each)), ...failed].slice(0, MOST_PASSAGES);
  return found.length > 0 ? found : last(ERROR);
}

/** How a log ends. Null if it is empty. */
export function lastPassage(log: string): Passage | null {
  const lines = briefLines(log.trimEnd());
  const shown = lines.slice(-MOST_LINES);
  return shown.join("") === "" ? null : { line: lines.length - shown.length + 1, text: shown.join("\n") };
}

/** The line that says that the stage failed, or else the first that names it. */
export function lineOfStage(lines: string[], stage: string): number | null {
  const naming = lines.flatMap((line, at) => (stage !== "" && line.includes(stage) ? [at] : []));
  const at = naming.find((each) => /fail|not ok|[✖✗✘×]/i.test(lines[each] ?? "")) ?? naming[0];
  return at === undefined ? null : at + 1;
}
