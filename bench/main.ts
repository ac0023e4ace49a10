// npm run bench [-- --quick] [--trials N] [ROW...]. Exits 1 if a target is missed.
import { availableParallelism, cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { describe, isMissed, type Row } from "./frame.ts";

const ROWS: Record<string, () => Promise<{ measure: Row }>> = {
  "start-up": () => import("./start-up.ts"),
  overhead: () => import("./overhead.ts"),
  promptfoo: () => import("./promptfoo.ts"),
  "many-trials": () => import("./many-trials.ts"),
  "waiting-agents": () => import("./waiting-agents.ts"),
  runners: () => import("./runners.ts"),
  "large-workspace": () => import("./large-workspace.ts"),
  "large-zip": () => import("./large-zip.ts"),
  downloads: () => import("./downloads.ts"),
  containers: () => import("./containers.ts"),
  "large-image": () => import("./large-image.ts"),
  "first-run": () => import("./first-run.ts"),
  "large-repository": () => import("./large-repository.ts"),
  "stored-trials": () => import("./stored-trials.ts"),
  backups: () => import("./backups.ts"),
  search: () => import("./search.ts"),
  "live-step": () => import("./live-step.ts"),
  "control-plane": () => import("./control-plane.ts"),
  console: () => import("./console.ts"),
  sessions: () => import("./sessions.ts"),
  dependencies: () => import("./dependencies.ts"),
  loops: () => import("./loops.ts"),
};

const { values, positionals } = parseArgs({
  options: { quick: { type: "boolean", default: false }, trials: { type: "string" } },
  allowPositionals: true,
});
if (values.trials !== undefined && !/^[1-9]\d*$/.test(values.trials)) {
  console.error("--trials takes a whole number.");
  process.exit(2);
}
const settings = { quick: values.quick, trials: values.trials === undefined ? undefined : Number(values.trials) };
const unknown = positionals.find((name) => !Object.hasOwn(ROWS, name));
if (unknown !== undefined) {
  console.error(`There is no row "${unknown}". The rows are: ${Object.keys(ROWS).join(", ")}.`);
  process.exit(2);
}

console.log(`${availableParallelism()} × ${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]}.`);
console.log(`Each figure is a median, with its range.${settings.quick ? " Sizes are small: --quick." : ""}`);
for (const [name, load] of Object.entries(ROWS)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  console.log(`\n${name}`);
  const started = performance.now();
  try {
    for await (const line of (await load()).measure(settings)) {
      console.log(`  ${typeof line === "string" ? line : describe(line)}`);
      if (typeof line !== "string" && isMissed(line)) process.exitCode ||= 1;
    }
  } catch (error) {
    console.error(error);
    process.exitCode = 3;
  }
  console.log(`  (${((performance.now() - started) / 1000).toFixed(0)} s)`);
}
