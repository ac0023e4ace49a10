import type { Command } from "commander";
import { sourcesOf } from "../../core/benchmarks/source.ts";
import { LIMITS } from "../../core/limits.ts";
import { formatMean } from "../../core/reports/numbers.ts";
import { TaskFilter } from "../../sandbox-runner/engine/benchmarks/filter.ts";
import { addSourceOptions } from "../benchmarks/options.ts";
import { gatherTasks } from "../benchmarks/select.ts";
import { connect, evaluationId } from "../connection/connect.ts";
import { followAndReport } from "../evaluations/follow.ts";
import { pushTasks } from "../tasks/push.ts";
import { addExamples, type OptionsOf } from "../terminal/commands.ts";
import { onInterrupt } from "../terminal/exit.ts";
import { fraction, repeatable, wholeNumber } from "../terminal/options.ts";
import { note } from "../terminal/print.ts";

function addFlags(command: Command) {
  return addSourceOptions(command)
    .argument("<evaluation>", 'its id, or "latest"')
    .argument("[tasks...]", "the corrected tasks (default: the latest stored version of each)")
    .option("--task <tasks...>", "the corrected tasks, as an option")
    .option("--include <glob>", "regrade only the tasks with such a name; repeatable", repeatable)
    .option("--exclude <glob>", "leave the tasks with such a name as they are; repeatable", repeatable)
    .optionsGroup("Trials:")
    .option("--concurrency <n>", "trials at once", wholeNumber(1, LIMITS.concurrency))
    .option("--min-reward <r>", "exit 1 if the mean reward is lower", fraction);
}
type Options = OptionsOf<typeof addFlags>;

export function define(command: Command): void {
  addExamples(command, "assay regrade latest ./my-task");
  addFlags(command).action(regrade);
}

async function regrade(reference: string, taskReferences: string[], options: Options): Promise<void> {
  const client = await connect({ needsRunner: true });
  const parent = await client.current(await evaluationId(client, reference));
  const { path, registry, include, exclude } = options;
  const filter = new TaskFilter({ include, exclude }, note);
  const among = [...new Set(filter.take(parent.tasks).map(({ name }) => name))];
  filter.finish({ isStrict: true });
  const { tasks } = await gatherTasks([...taskReferences, ...(options.task ?? [])], { path, registry, among }, "none");
  const versions = await pushTasks(client, tasks, parent.project);
  const interrupt = onInterrupt();
  const evaluation = await client.regrade(parent.id, {
    tasks: versions.map(({ id }) => id),
    only: include || exclude ? among : undefined,
    sources: sourcesOf(versions.map(({ id }, at) => ({ id, source: tasks[at]?.source }))),
    concurrency: options.concurrency,
  });
  note(`${evaluation.id}: regrading ${parent.id} (mean reward ${formatMean(parent.summary)})`);
  if (evaluation.tasks.every(({ digest }, position) => digest === parent.tasks[position]?.digest)) {
    note(
      "No grader has changed, so every score that it gave stands. To use a corrected one, name its task: assay regrade <evaluation> <task folder>",
    );
  }
  await followAndReport(client, evaluation, interrupt, options.minReward);
}
