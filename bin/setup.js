// Gets from whatever Node the user has to one that can run Assay, and from a fresh clone to a built one.
import { spawn } from "node:child_process";
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { isBuilt, isCheckout, ROOT, tieToLauncher } from "./checks.cjs";
import { printProblem, reportSignals, SIGNALS } from "./problems.js";
import { ensureTool, runQuietly, SetupError, withLock } from "./tools.js";

const DIST = join(ROOT, "dist");
const LOCK = join(ROOT, ".build.lock");

/** Runs `main` on a recent Node: in this process if it is one, and otherwise by starting the same script again. */
export async function launch(/** @type {() => Promise<void>} */ main, onThisNode = false) {
  try {
    const node = onThisNode ? process.execPath : await ensureTool("node");
    if (node !== process.execPath) return relaunch(node);
    tieToLauncher();
    await main();
  } catch (error) {
    failToStart(error);
  }
}

/** As `launch`, for the command line, which answers signals itself once `start` has run. */
export async function launchCommand(/** @type {() => void} */ start, /** @type {boolean} */ onThisNode) {
  const stopReporting = reportSignals();
  await launch(() => ensureBuilt().finally(stopReporting).then(start), onThisNode);
  stopReporting();
}

/** Left to itself Node would exit with 1, which says that a gate failed. @param {unknown} thrown */
export function failToStart(thrown) {
  const error = thrown instanceof Error ? thrown : new Error(String(thrown));
  if (error instanceof SetupError || "syscall" in error) printProblem("unavailable", error.message);
  else printProblem("internal", error.message, error.stack);
  process.exitCode = 3;
}

/** @param {string} node */
function relaunch(node) {
  const env = { ...process.env, ASSAY_RELAUNCHED: "1" };
  const child = spawn(node, process.argv.slice(1), { env, stdio: ["inherit", "inherit", "inherit", "ipc"] });
  for (const signal of SIGNALS) process.on(signal, () => child.kill(signal));
  child.on("error", failToStart);
  child.on("exit", (code, signal) => {
    // The child reports the signals that it can catch.
    if (signal && !SIGNALS.some((each) => each === signal)) printProblem("interrupted", `Ended by ${signal}.`);
    process.exit(code ?? 128 + (signal ? constants.signals[signal] : 0));
  });
}

/** For child processes: this Node comes first, then the package's own programs. */
export function toolEnv() {
  const PATH = [dirname(process.execPath), join(ROOT, "node_modules/.bin"), process.env.PATH].join(delimiter);
  return { ...process.env, PATH };
}

/** npm writes its hidden lockfile last, so an install that was cut short does not count. */
function isInstalled() {
  const packagesIn = (/** @type {string} */ path) =>
    existsSync(join(ROOT, path)) ? JSON.parse(readFileSync(join(ROOT, path), "utf8")).packages : {};
  const [locked, installed] = [packagesIn("package-lock.json"), packagesIn("node_modules/.package-lock.json")];
  return Object.keys({ ...locked[""]?.dependencies, ...locked[""]?.devDependencies }).every(
    (name) => installed[`node_modules/${name}`]?.version === locked[`node_modules/${name}`].version,
  );
}

/** Installs what the lockfile names. */
export async function ensureDependencies() {
  if (isInstalled()) return;
  await withLock(LOCK, async () => {
    if (isInstalled()) return;
    const modules = join(ROOT, "node_modules");
    if (lstatSync(modules, { throwIfNoEntry: false })?.isSymbolicLink()) {
      throw new SetupError(
        `${modules} is out of date, and is a link whose target npm ci would empty. Update the target.`,
      );
    }
    console.error("assay: installing the package's dependencies with npm ci");
    // An npm that runs `prepare` hands its own flags down, such as those of `npm install --global .`.
    const here = ["--global=false", "--location=project", "--dry-run=false", "--include=dev", "--include=optional"];
    await run("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund", ...here], "npm ci");
  });
}

/** Builds dist/ if a source has changed, and returns its path. */
export async function ensureBuilt() {
  if (isBuilt("cli")) return DIST;
  if (!isCheckout())
    throw new SetupError(`${ROOT} is not built. Install a file that npm pack made, or let npm run its prepare script.`);
  await ensureDependencies();
  await withLock(LOCK, async () => {
    if (!isBuilt("cli")) await run(process.execPath, ["scripts/build.js"], "The build");
  });
  return DIST;
}

/** @param {string} program @param {string[]} args @param {string} name */
export async function run(program, args, name) {
  const failure = await runQuietly(program, args, { cwd: ROOT, env: toolEnv() });
  if (failure) throw new SetupError(`${failure}\n${name} failed in ${ROOT}.`);
}
