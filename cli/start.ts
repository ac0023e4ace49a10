// Runs a bundle of main.ts from V8's code cache. Node's own cache needs Node 22, and leaves out the functions that ran.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { onLongRun } from "../sandbox-runner/engine/host/long-run.ts";
import { COMPILED, orNothing } from "./local/compiled.ts";
import { HEAP_FLAGS } from "./local/heap.ts";

/** A server may never exit in good order, and has by then run all that its start needs. */
const SAVE_WITHIN_MS = 10_000;
const KEEP_MS = 7 * 24 * 3600 * 1000;

function store(cache: string, script: Script): void {
  mkdirSync(COMPILED, { recursive: true, mode: 0o700 });
  writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
  renameSync(`${cache}.${process.pid}`, cache);
  for (const path of readdirSync(COMPILED).map((name) => join(COMPILED, name))) {
    if (Date.now() - statSync(path).mtimeMs > KEEP_MS) rmSync(path, { recursive: true });
  }
}

export function start(bundle: "quick" | "cli"): void {
  const filename = join(import.meta.dirname, `${bundle}.cjs`);
  const source = readFileSync(filename, "latin1");
  const [first = "", ...rest] = process.argv.slice(2);
  // Each command has its own cache, which holds only the code that it needs.
  const command = /^[a-z]{1,20}$/.test(first) && !rest.includes("--help") ? first : "help";
  // V8 refuses a cache that was made with other flags, but takes one of any source of the same length.
  const buildId = source.split('"', 2)[1];
  const cache = join(COMPILED, [buildId, command, process.version, process.arch, process.execArgv.length].join("-"));
  const cachedData = orNothing(() => readFileSync(cache));
  const script = new Script(source, { filename, cachedData });
  const save = () => {
    // A command that was refused has run little of its code.
    if ((!cachedData || script.cachedDataRejected) && process.exitCode !== 2) orNothing(() => store(cache, script));
  };
  process.on("exit", save);
  // The flag would spoil a cache that was saved after it.
  const keepHeapSmall = () => {
    process.off("exit", save);
    clearTimeout(saving);
    if (process.execArgv.length === 0) require("node:v8").setFlagsFromString(HEAP_FLAGS.running);
  };
  const saving = setTimeout(() => {
    save();
    keepHeapSmall();
  }, SAVE_WITHIN_MS).unref();
  onLongRun(keepHeapSmall);
  // For Miniflare, which is not in the bundle.
  if (bundle === "cli") require("node:module").enableCompileCache(join(COMPILED, "modules"));
  script.runInThisContext()(require, import.meta.dirname);
}

// This is how a command starts a daemon, and a daemon its runner.
if (require.main === module) start("cli");
