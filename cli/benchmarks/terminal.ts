import { join } from "node:path";
import { cacheFolder } from "../../bin/tools.js";
import type { FetchContext } from "../../sandbox-runner/engine/benchmarks/context.ts";
import { LiveLines } from "../terminal/live.ts";
import { note } from "../terminal/print.ts";
import { tempFolder } from "../terminal/temp-folder.ts";

/** Fetched files last until the process ends. */
export function inTerminal(): FetchContext {
  const live = new LiveLines();
  return {
    cache: join(cacheFolder(), "benchmarks"),
    newFolder: () => tempFolder("benchmark"),
    note,
    show: (line) => (line === "" ? live.clear() : live.draw([line])),
  };
}
