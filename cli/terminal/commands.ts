// Every start loads this file, so it imports nothing.
import type { Command, CommandUnknownOpts } from "commander";

export const output = {
  isJson: false,
  /** Whether this process has printed its one document. */
  hasDocument: false,
  /** Whether it has printed a part of it, and stands in the middle of a line. */
  isMidLine: false,
  /** Whether the command winds down by itself at a signal. */
  handlesSignals: false,
};

export const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** The words of a command line, or `"all"` for a walk of every command and flag. */
export type Named = readonly string[] | "all";

type Module = { define(command: Command, named: Named): void | Promise<void> };
export type Commands = Record<string, [summary: string, load: () => Promise<Module>]>;

/** The values of the flags that a function declares. */
export type OptionsOf<Declare extends (command: Command) => { opts(): unknown }> = ReturnType<
  ReturnType<Declare>["opts"]
>;

/** Under their headings. Only the command that is named gets loaded, so that the rest cost nothing at start. */
export async function addCommands(parent: Command, groups: Record<string, Commands>, named: Named): Promise<void> {
  const names = Object.values(groups).flatMap(Object.keys);
  const wanted = named === "all" ? names : [named.find((word) => names.includes(word))];
  for (const [heading, commands] of Object.entries(groups)) {
    for (const [name, [summary, load]] of Object.entries(commands)) {
      const command = subcommand(parent.commandsGroup(heading), name, summary);
      if (!wanted.includes(name)) continue;
      await (await load()).define(command, named);
      if (name !== "mcp") addJsonOption(command);
    }
  }
}

/** Commander would keep the last value, and drop the others without a word. A flag whose value is a list collects them. */
export function refuseRepeatedFlags(command: CommandUnknownOpts): void {
  for (const option of command.options) {
    const key = option.attributeName();
    // It must run before Commander's own listener stores the value.
    (command as unknown as NodeJS.EventEmitter).prependListener(`option:${option.name()}`, () => {
      if (command.getOptionValueSource(key) === "cli" && !Array.isArray(command.getOptionValue(key)))
        command.error(`${option.long ?? option.flags} is given twice. Give it once.`);
    });
  }
  for (const each of command.commands) refuseRepeatedFlags(each);
}

/** A command declares it only to give it other words. */
function addJsonOption(command: CommandUnknownOpts): void {
  const declared = () => command.options.find(({ long }) => long === "--json");
  if (command.commands.length === 0 && !declared()) command.option("--json", "print one JSON document");
  declared()?.helpGroup("Options:");
  for (const each of command.commands) addJsonOption(each);
}

export function subcommand(parent: CommandUnknownOpts, name: string, description: string): Command {
  return parent.command(name).description(description) as Command;
}

export function addExamples(command: CommandUnknownOpts, ...lines: string[]): void {
  command.addHelpText("after", `\nExamples:\n  ${lines.join("\n  ")}`);
}
