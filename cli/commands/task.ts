import type { Command } from "commander";
import { ensureTool } from "../../bin/tools.js";
import type { UpdateTask, UploadedVersion } from "../../core/accounts/project.ts";
import { describeSources } from "../../core/benchmarks/source.ts";
import { shellQuote } from "../../core/encoding/shell.ts";
import { LIMITS } from "../../core/limits.ts";
import { Problem } from "../../core/problems.ts";
import { CHECK_NAMES, isCheat } from "../../core/task-checks/checks.ts";
import { summarize, type TaskReport } from "../../core/task-checks/report.ts";
import { obstacleTo, type TaskFacts } from "../../core/tasks/version.ts";
import { catalog } from "../../sandbox-runner/engine/task-files/catalog.ts";
import { type LocalTask, loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { addChoiceOptions, REFERENCES } from "../benchmarks/options.ts";
import { gatherTasks } from "../benchmarks/select.ts";
import { collect } from "../client/pages.ts";
import { ProjectClient } from "../client/projects.ts";
import { connect, remoteEndpoint } from "../connection/connect.ts";
import { networkOption, poolName } from "../runners/options.ts";
import { describeTotal } from "../task-checks/describe.ts";
import {
  describeStandings,
  type Standing,
  sortStandings,
  standingOf,
  standingOfLeftOut,
} from "../task-checks/overview.ts";
import { CheckProgress } from "../task-checks/progress.ts";
import { checkTasks, type RunSettings } from "../task-checks/run.ts";
import { pushTasks } from "../tasks/push.ts";
import { writeTemplate } from "../tasks/template.ts";
import { addExamples, type OptionsOf, subcommand } from "../terminal/commands.ts";
import { badInput, EXIT, onInterrupt } from "../terminal/exit.ts";
import { commaList, oneOf, wholeNumber } from "../terminal/options.ts";
import { answer, listing, note } from "../terminal/print.ts";

const TASKS = `catalog keys, built-in suites, ${REFERENCES}`;

const api = async () => new ProjectClient((await connect()).connection);

const checkNames = commaList((text) => {
  const name = oneOf("check", [...CHECK_NAMES, "cheats"])(text);
  return name === "cheats" ? CHECK_NAMES.filter(isCheat) : name;
});

function addCheckFlags(command: Command) {
  return addChoiceOptions(command)
    .argument("<tasks...>", TASKS)
    .option("--host-image", "let this machine's toolchain stand in for a task's image")
    .optionsGroup("Checks:")
    .option("--plan", "only read the tasks, and say which are accepted")
    .option("--only <checks>", `run only these, of: ${CHECK_NAMES.join(", ")}, or cheats`, checkNames)
    .option("--skip <checks>", "run all but these", checkNames)
    .option("--strict", "treat warnings as errors", false)
    .optionsGroup("Trials:")
    .option("--runs <n>", "how often the solution is run; for a pack, each has another seed", wholeNumber(1, 100), 3)
    .option("--seed <n>", "the seed of a pack's first world", wholeNumber(0, 2 ** 31 - 100), 0)
    .option(
      "--max-probes <n>",
      "the most trials for a task, besides oracle and nop",
      wholeNumber(0, LIMITS.repeats),
      100,
    )
    .option("--max-hang <seconds>", "how long the cheat that hangs does so", wholeNumber(1, LIMITS.timeoutSec), 3)
    .addOption(networkOption("none"))
    .option("--project <slug>", "the project to record them in")
    .option("--pool <name>", "the pool of runners to run them on", poolName);
}

export function define(group: Command): void {
  addExamples(group, "assay task init my-task", "assay task check my-task");

  subcommand(group.commandsGroup("Write a task:"), "init", "write a small working task to start from")
    .argument("<folder>", "a new or an empty folder; its name is the task's")
    .option("--pack", "write a pack: a simulated world of tools")
    .action((folder, { pack }) => {
      const kind = pack ? "pack" : "task";
      const files = writeTemplate(folder, kind);
      const next = `Make it your own, then: assay task check ${/^[\w./-]+$/.test(folder) ? folder : shellQuote(folder)}`;
      answer({ folder, kind, files }, `Wrote a ${kind} in ${folder}:\n  ${files.join("\n  ")}\n\n${next}`);
    });
  const summary = "test a task's grader: solve it, do nothing, cheat, and drop parts of the solution";
  addCheckFlags(subcommand(group, "check", summary)).action(check);

  subcommand(group.commandsGroup("Find and store tasks:"), "list", "list the catalog, or the stored tasks")
    .option("--stored", "list the versions stored on the server instead")
    .option("--project <slug>", "list the versions stored in this project")
    .option("--archived", "list the stored versions of archived tasks")
    .action(({ stored, archived, project }) =>
      stored || archived || project !== undefined ? listStored(project, archived) : listCatalog(),
    );
  addChoiceOptions(subcommand(group, "push", "store tasks as immutable versions"))
    .argument("<tasks...>", TASKS)
    .option("--project <slug>", "the project to store them in")
    .action(async (references, options) => {
      const { tasks: local, leftOut } = await gatherTasks(references, options, "fetched");
      const tasks = await pushTasks(await connect(), local, options.project);
      const text = listing(tasks, ({ name, id, digest }) => ({ task: name, version: id, digest }));
      answer({ tasks, left_out: leftOut }, text);
      for (const { name, reason } of leftOut) note(`${name} was not stored. ${reason}`);
      if (leftOut.length > 0) process.exitCode = EXIT.incomplete;
    });

  const onStored = (name: string, summary: string) =>
    subcommand(group, name, summary)
      .argument("<name>", "as `list --stored` shows it")
      .option("--project <slug>", "the project that holds it");
  onStored("show", "show a stored task and its versions").action((name, { project }) => show(name, project));
  onStored("update", "change a stored task's notes, or the version that its name stands for")
    .option("--notes <text>", "notes for people, which are no part of any version")
    .option("--latest <version>", "the id of the version that its name stands for")
    .action((name, { notes, latest, project }) => update(name, { notes, latest_version_id: latest }, project));
  onStored("archive", "hide a stored task; its results, and suites that pin it, stay").action((name, { project }) =>
    update(name, { archived: true }, project),
  );
  onStored("restore", "bring an archived task back").action((name, { project }) =>
    update(name, { archived: false }, project),
  );
}

async function check(references: string[], options: OptionsOf<typeof addCheckFlags>): Promise<void> {
  const { only, skip, plan, ...settings } = options;
  const checks = CHECK_NAMES.filter((name) => (only?.includes(name) ?? true) && !skip?.includes(name));
  if (checks.length === 0) throw badInput("--only and --skip leave no check to run.");
  const { tasks: all, leftOut } = await gatherTasks(references, settings, "all");
  const obstacleOf = ({ facts }: LocalTask) => obstacleTo(facts, settings.hostImage ?? false);
  const tasks = all.filter((task) => obstacleOf(task) === null);
  if (all[0] && tasks.length === 0 && all.length + leftOut.length === 1 && !plan)
    throw new Problem("unsupported_task", `${all[0].name}: ${obstacleOf(all[0])}`);

  const reports = plan || tasks.length === 0 ? [] : await runChecks(tasks, { ...settings, checks });
  const overview = sortStandings([
    ...all.map((task): Standing => {
      const [report, reason] = [reports[tasks.indexOf(task)], obstacleOf(task)];
      if (report) return standingOf(report, task.facts.has_solution);
      return { task: task.name, standing: reason === null ? "accepted" : "refused", check: null, reason };
    }),
    ...leftOut.map(standingOfLeftOut),
  ]);
  const { status: ofReports, summary } = summarize(reports);
  const isPartial = ofReports === "passed" && tasks.length < overview.length;
  const status = isPartial ? "incomplete" : plan ? "planned" : ofReports;
  const sources = describeSources([...all, ...leftOut]);
  const lines = [
    ...(overview.length > 1 || plan ? [describeStandings(overview)] : []),
    ...sources.map((source) => `From ${source}`),
    reports.length > 0 ? describeTotal(reports) : "Nothing was run.",
  ];
  answer({ status, summary, tasks: reports, overview, sources }, `\n${lines.join("\n")}`);
  if (tasks.length === 0) process.exitCode = EXIT.badInput;
  else if (status === "failed" || status === "incomplete")
    process.exitCode = status === "failed" ? EXIT.gateFailed : EXIT.incomplete;
}

async function runChecks(tasks: LocalTask[], settings: RunSettings): Promise<TaskReport[]> {
  // If this fails, the trials that need it get no verdict and say why.
  if (remoteEndpoint() === null && tasks.some(({ facts }) => facts.image !== null))
    await ensureTool("python").catch(() => {});
  const client = await connect({ needsRunner: true });
  return checkTasks(client, tasks, settings, onInterrupt(), new CheckProgress(tasks.length));
}

function withKind<Facts extends TaskFacts>(facts: Facts) {
  return { ...facts, kind: facts.layout === "pack" ? "pack" : "task" };
}

async function listCatalog(): Promise<void> {
  const tasks = (await loadTasks([...catalog().values()])).map(({ name, facts }) => ({ name, ...withKind(facts) }));
  const text = listing(tasks, ({ name, kind, description }) => ({ key: name, kind, job: description }));
  answer({ tasks }, text);
}

async function listStored(project: string | undefined, archived: boolean | undefined): Promise<void> {
  const versions: UploadedVersion[] = [];
  const projects = await api();
  for await (const { name } of projects.tasks(project, archived))
    versions.push(...(await collect(projects.versions(name, project))));
  const tasks = versions.map(withKind);
  const text = listing(tasks, ({ name, kind, id, created_at }) => ({
    task: name,
    kind,
    version: id,
    stored: created_at,
  }));
  answer({ tasks }, text || "No task is stored. `assay task push` stores one.");
}

async function show(name: string, project: string | undefined): Promise<void> {
  const projects = await api();
  const task = await projects.task(name, project);
  const versions = await collect(projects.versions(name, project));
  const title = `${task.name}, in the project ${task.project}${task.archived_at ? " (archived)" : ""}`;
  const text = listing(versions, ({ id, created_at, uploaded_by }) => ({
    version: id,
    stored: created_at,
    by: uploaded_by?.name ?? null,
    "": id === task.latest.id ? "latest" : "",
  }));
  answer({ ...task, versions }, `${title}${task.notes ? `\n${task.notes}` : ""}\n\n${text}`);
}

async function update(name: string, changes: UpdateTask, project: string | undefined): Promise<void> {
  if (Object.values(changes).every((value) => value === undefined)) throw badInput("Give --notes or --latest.");
  const task = await (await api()).updateTask(name, changes, project);
  answer(task, task.archived_at ? `${task.name} is archived.` : `${task.name} stands for ${task.latest.id}.`);
}
