import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { textsOf } from "../../core/agents/secrets.ts";
import { compareText, plural } from "../../core/encoding/text.ts";
import { MiB } from "../../core/limits.ts";
import { baseName, isWithin } from "../../core/paths.ts";
import { messageOf } from "../../core/problems.ts";
import { looksRandom, spotInVariables } from "../../core/secrets/spot.ts";
import { listTask, TASK_MARKERS, type TaskEntry, type TaskFiles } from "../../core/tasks/files.ts";
import { tryGit } from "../../sandbox-runner/engine/git/host.ts";
import { errorCode } from "../../sandbox-runner/engine/host/files.ts";
import { readFolder } from "../../sandbox-runner/engine/task-files/folder.ts";
import { Home } from "../local/home.ts";
import { badInput } from "../terminal/exit.ts";
import { note } from "../terminal/print.ts";
import { isCredentialFile } from "./credential-files.ts";
import { LocalInstalls } from "./local-installs.ts";
import { describeSome, namedBy } from "./named-files.ts";
import type { ChosenAgent } from "./options.ts";

const INSTALLED = /(^|\/)node_modules(\/|$)/;

/** The files of `--mount`, or null without it. A folder that would show the agent hidden tests, or Assay's keys, is refused. */
export async function readAgentFolder({
  agent,
  mount: folder,
  mountInclude = [],
}: ChosenAgent): Promise<TaskFiles | null> {
  if (folder === undefined) return null;
  if (!existsSync(folder) || !statSync(folder).isDirectory()) throw badInput(`--mount: there is no folder ${folder}.`);
  const home = new Home().path;
  if (existsSync(home) && isWithin(realpathSync(home), realpathSync(folder))) {
    throw badInput(`--mount: ${folder} holds Assay's own state (${home}). Mount only the agent's code.`);
  }
  const installs = new LocalInstalls(folder, agent, mountInclude);
  let all: TaskEntry[];
  try {
    all = readFolder(folder, installs.skips);
    listTask(all.filter(({ type }) => type !== "link"));
  } catch (error) {
    throw badInput(`--mount: ${messageOf(error).replace("The task", folder)}`);
  }
  const task = all.find(({ path }) => TASK_MARKERS.includes(baseName(path)));
  if (task)
    throw badInput(
      `--mount: ${folder} holds a task (${task.path}), whose hidden tests the agent could read. Mount only the agent's code.`,
    );

  const files = all.filter(({ type }) => type !== "dir").map(({ path }) => path);
  installs.settle(files);
  const named = new Set(namedBy("--mount-include", mountInclude, files));
  const known = await knownToGit(folder);
  // A build is seldom tracked, and `node /agent/dist/main.js` names dist/.
  const started = textsOf(agent).flatMap((text) => text.match(/(?<=(?<![\w./-])\/agent\/)[\w.@+-]+/g) ?? []);
  const isOwn = (path: string) =>
    (known?.has(path) ?? true) || INSTALLED.test(path) || started.some((top) => isWithin(path, top));
  const isSent = (path: string) => named.has(path) || (isOwn(path) && !isCredentialFile(path));
  const kept = files.filter((path) => !isSent(path));
  if (kept.length > 0)
    note(
      `--mount leaves out ${plural(kept.length, "file")} that git does not track or that may hold credentials: ${describeSome(kept)}. To send one: --mount-include GLOB`,
    );
  const entries = all.filter(({ type, path }) => (type === "dir" ? isOwn(path) : isSent(path)));
  refuseSecretsIn(
    folder,
    entries.filter(({ path }) => !named.has(path) && !INSTALLED.test(path)),
  );
  return new Map(entries.toSorted((a, b) => compareText(a.path, b.path)).map((entry) => [entry.path, entry]));
}

/** What git tracks here, or in a new folder what it would add. Null where git has no view: outside it, or in a folder that it ignores. */
async function knownToGit(folder: string): Promise<Set<string> | null> {
  for (const flags of [["--recurse-submodules"], ["--others", "--exclude-standard"]]) {
    const listed = await tryGit(folder, ["ls-files", "-z", ...flags]).catch((error: unknown) => {
      if (errorCode(error) !== "ENOENT") throw error;
    });
    if (!listed || listed.stderr.includes("not a git repository")) return null;
    if (listed.code !== 0) throw badInput(`--mount: git cannot list ${folder}: ${listed.stderr.trim()}`);
    if (listed.stdout.length > 0) return new Set(listed.stdout.toString().split("\0"));
  }
  return null;
}

/** A key of the caller's that is written into the agent's code or settings. */
function refuseSecretsIn(folder: string, entries: TaskEntry[]): void {
  const secrets = spotInVariables(process.env).filter(({ value }) => looksRandom(value));
  for (const entry of secrets.length > 0 ? entries : []) {
    const bytes = entry.type === "file" && entry.size <= MiB ? readFileSync(join(folder, entry.path)) : null;
    const found = secrets.find(({ value }) => bytes?.includes(value));
    if (!found) continue;
    throw badInput(
      `--mount: ${entry.path} holds ${found.name ? `the value of ${found.name}` : "a password from your variables"}, and would be stored. Take it out and pass it with --secret. If it is no secret: --mount-include ${entry.path}`,
    );
  }
}
