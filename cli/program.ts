import { Command, CommanderError, type CommandUnknownOpts } from "commander";
import { VERSION } from "../sandbox-runner/engine/host/package.ts";
import {
  addCommands,
  addExamples,
  type Commands,
  type Named,
  output,
  refuseRepeatedFlags,
} from "./terminal/commands.ts";

const COMMANDS_BY_JOB: Record<string, Commands> = {
  "Run a benchmark:": {
    run: ["run an agent on tasks, and grade its work", () => import("./commands/run.ts")],
    results: ["list evaluations, or show an evaluation or a trial", () => import("./commands/results.ts")],
    view: ["open the console in a browser", () => import("./commands/view.ts")],
    compare: ["say whether one evaluation is better than another", () => import("./commands/compare.ts")],
    cancel: ["cancel an evaluation", () => import("./commands/cancel.ts")],
    regrade: ["grade stored work again with a corrected grader", () => import("./commands/regrade.ts")],
  },
  "Write tasks:": {
    task: ["write, check, list and upload tasks", () => import("./commands/task.ts")],
    suite: ["pin task versions under a name, and rank the runs on them", () => import("./commands/suite.ts")],
  },
  "Check and use results:": {
    search: ["find text in an evaluation's trajectories and logs", () => import("./commands/search.ts")],
    audit: ["sort an evaluation's trials by what went wrong in them", () => import("./commands/audit.ts")],
    export: ["write an evaluation's signed evidence to a folder", () => import("./commands/export.ts")],
    import: ["read a Harbor job, to compare, search and audit it", () => import("./commands/import.ts")],
    verify: ["check an exported folder, offline", () => import("./commands/verify.ts")],
    review: ["have two people judge a trial or a task, blind", () => import("./commands/review.ts")],
    train: ["turn scored trajectories into training data", () => import("./commands/train.ts")],
  },
  "Put agents to work in a repository:": {
    contract: ["draft and enforce a repository's rules for agents", () => import("./commands/contract.ts")],
    assign: ["hand an agent a ticket, exactly once", () => import("./commands/assign.ts")],
    session: ["follow, prompt and approve an agent at work", () => import("./commands/session.ts")],
    loop: ["run a Builder and an Adversary through a plan's phases", () => import("./commands/loop.ts")],
    model: ["add and list the models that sessions may use", () => import("./commands/model.ts")],
    repository: ["add and list the repositories that sessions may use", () => import("./commands/repository.ts")],
  },
  "Automate:": {
    sweep: ["run a suite on a schedule, and watch for regressions", () => import("./commands/sweep.ts")],
    webhook: ["send signed events to your own server", () => import("./commands/webhook.ts")],
    mcp: ["serve Assay's tools over MCP on standard input and output", () => import("./commands/mcp.ts")],
  },
  "Host it for a team:": {
    serve: ["serve the API and the console, with a runner attached", () => import("./commands/serve.ts")],
    runner: ["run a server's jobs on this machine", () => import("./commands/runner.ts")],
    backup: ["write all that a server stores to one file, while it runs", () => import("./commands/backup.ts")],
    restore: ["put a backup into a new home or deployment", () => import("./commands/restore.ts")],
    login: ["send commands to a hosted deployment", () => import("./commands/login.ts")],
    logout: ["send commands to the local server again", () => import("./commands/logout.ts")],
    account: ["change or reset a password, and verify an address", () => import("./commands/account.ts")],
    org: ["manage an org's keys and members, and read its audit log", () => import("./commands/org.ts")],
    project: ["create, rename and archive projects", () => import("./commands/project.ts")],
    credential: ["store an org's model and git credentials", () => import("./commands/credential.ts")],
  },
  "Get started:": {
    demo: ["score an honest, an idle and a cheating agent, with no model", () => import("./commands/demo.ts")],
    doctor: ["check that this machine, or a deployment, can run sandboxes", () => import("./commands/doctor.ts")],
  },
};

const FOOT = `
Add --help to a command for its flags, or --json for output that a program reads.
Exit codes: 0 done, 1 a gate failed, 2 bad input, 3 incomplete.`;

function beforeAction(command: CommandUnknownOpts): void {
  output.isJson = command.opts().json === true;
  // An unset shell variable gives an empty argument, and as an id it would lead to another route.
  const at = command.args.findIndex((word) => word.trim() === "");
  const argument = command.registeredArguments[at] ?? command.registeredArguments.at(-1);
  if (at >= 0) command.error(`the argument '${argument?.name()}' is empty`);
}

export async function buildProgram(named: Named): Promise<Command> {
  const program = new Command("assay")
    .description("Run a coding agent in a disposable sandbox, and get signed evidence of what it did.")
    .version(VERSION, "-V, --version", "print the version")
    .helpOption("-h, --help", "print this help")
    .configureHelp({ visibleCommands: ({ commands }) => [...commands] })
    .configureOutput({ outputError: () => {} })
    .hook("preAction", (_, command) => beforeAction(command))
    .exitOverride();
  await addCommands(program, COMMANDS_BY_JOB, named);
  refuseRepeatedFlags(program);
  addExamples(program, "assay run terminal-bench@2.0 --agent oracle --limit 5", "assay results latest");
  return program.addHelpText("after", FOOT);
}

export async function runProgram(program: Command, words: string[]): Promise<void> {
  // Bad usage ends the parsing early, and is an error like any other.
  Object.assign(output, { isJson: words.includes("--json"), hasDocument: false });
  await program.parseAsync(words, { from: "user" }).catch(report);
}

/** Every command's failure ends here. Help loads none of this. */
export async function report(error: unknown): Promise<void> {
  if (error instanceof CommanderError && error.exitCode === 0) return;
  const { badInput, fail } = await import("./terminal/exit.ts");
  if (!(error instanceof CommanderError)) return fail(error);
  if (error.code === "commander.help") return fail(badInput("Name one of these commands."));
  fail(badInput(`${error.message.replace(/^error: /, "")}\nAdd --help for its usage.`));
}
