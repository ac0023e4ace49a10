import { checkTasks, type RunSettings } from "../cli/task-checks/run.ts";
import type { CheckName } from "../core/task-checks/checks.ts";
import type { TaskReport } from "../core/task-checks/report.ts";
import { loadTasks } from "../sandbox-runner/engine/task-files/load.ts";
import { type Files, writeTask } from "./tasks.ts";
import { sharedClient } from "./trials.ts";

/** `task check` on the shared daemon, without the cost of starting the command line. */
export async function checksOf(references: string[], checks: CheckName[], settings: Partial<RunSettings> = {}) {
  const defaults = { runs: 1, seed: 0, maxProbes: 100, maxHang: 1, strict: false };
  const [client, tasks] = await Promise.all([sharedClient(), loadTasks(references)]);
  return checkTasks(client, tasks, { ...defaults, checks, ...settings }, new AbortController().signal);
}

export async function checkOf(reference: string, checks: CheckName[], settings: Partial<RunSettings> = {}) {
  return (await checksOf([reference], checks, settings))[0]!;
}

export function outcomesOf({ probes }: TaskReport) {
  return Object.fromEntries(probes.map(({ label, outcome }) => [label, outcome]));
}

/** A pack of two tickets, of which the stale one must be closed. Its solution also leaves a note that nothing needs. */
export function packWith(changes: Files = {}, idSuffix = "random.hex(8)"): string {
  return writeTask(
    {
      "task.toml": '[[metadata.assay.stages]]\nname = "done"\n',
      "solution/solve.sh": null,
      "tests/test.sh": null,
      "instruction.md": "Close the stale ticket.\n",
      "environment/world.mjs": `
        const tool = (name, field, run) => ({ name, description: name, run,
          input: { type: "object", properties: field ? { [field]: { type: "string" } } : {}, required: field ? [field] : [] } });
        export const createState = (random) =>
          ({ notes: "", tickets: [true, false].map((stale) => ({ id: stale + ${idSuffix}, stale, open: true })) });
        export const tools = [
          tool("ticket_list", null, (state) => state.tickets),
          tool("ticket_close", "ticket_id", (state, args) => { state.tickets.find(({ id }) => id === args.ticket_id).open = false; }),
          tool("note_add", "text", (state, args) => { state.notes += args.text; }),
        ];`,
      "tests/verify.mjs":
        "export const verify = ({ state }) => ({ done: state.tickets.every((t) => t.open !== t.stale) });",
      "solution/solve.mjs": `export async function solve(call) {
        await call("ticket_close", { ticket_id: (await call("ticket_list")).find(({ stale }) => stale).id });
        await call("note_add", { text: "Done." });
      }`,
      ...changes,
    },
    "tickets",
  );
}
