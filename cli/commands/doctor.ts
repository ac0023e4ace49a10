import type { Command } from "commander";
import { runChecks } from "../doctor/checks.ts";
import { hostedChecks } from "../doctor/hosted.ts";
import { MACHINE_CHECKS } from "../doctor/machine.ts";
import { addExamples } from "../terminal/commands.ts";
import { badInput } from "../terminal/exit.ts";
import { wholeNumber } from "../terminal/options.ts";

export function define(command: Command): void {
  addExamples(command, "assay doctor", "assay doctor --hosted");
  command
    .option("--hosted", "check the deployment that you are logged in to, as its operator, and not this machine")
    .optionsGroup("With --hosted:")
    .option("--pool <name>", "the pool whose microVMs or runners are tried (default: default)")
    .option("--image <name>", "what the task with a Dockerfile starts from (default: debian:stable-slim)")
    .option("--reach <url>", "what a task is allowed to fetch (default: the deployment's own /health)")
    .option("--timeout <seconds>", "for each trial, with its wait (default: 600)", wholeNumber(1, 7200))
    .action(async ({ hosted, ...options }) => {
      const [stray] = Object.keys(options).filter((name) => name !== "json");
      if (!hosted && stray) throw badInput(`--${stray} goes with --hosted.`);
      await runChecks(hosted ? hostedChecks(options) : MACHINE_CHECKS);
    });
}
