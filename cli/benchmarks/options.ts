import type { Command } from "commander";
import { LIMITS } from "../../core/limits.ts";
import { repeatable, wholeNumber } from "../terminal/options.ts";

export const REFERENCES = "task folders, folders of tasks, ZIPs, git+URL[#REF], or NAME@VERSION from a registry";

export function addSourceOptions(command: Command) {
  return command
    .optionsGroup("Tasks:")
    .option("--path <folder>", "where the tasks are in a repository or a folder (default in git: tasks/, or the root)")
    .option("--registry <file|url>", "where NAME@VERSION is looked up (default: Harbor's registry.json)");
}

export function addChoiceOptions(command: Command) {
  return addSourceOptions(command)
    .option("--include <glob>", "take only the tasks with such a name; repeatable", repeatable)
    .option("--exclude <glob>", "leave out the tasks with such a name; repeatable", repeatable)
    .option("--limit <n>", "take only the first n tasks", wholeNumber(1, LIMITS.evaluationTasks));
}
