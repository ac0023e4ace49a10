// The Worker in workerd, with V8's own log of its collections. A heap only grows between two, so their starts are its peaks.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";
import { ensureBuilt } from "../bin/setup.js";
import { migrate } from "../cli/local/database.ts";
import { startWorkerd } from "../cli/local/workerd.ts";
import { generateSecretKey } from "../core/signing/keys.ts";

const COLLECTING = `import worker from "worker";
export * from "worker";
export default { fetch: (request, ...rest) => (request.url.endsWith("/gc") ? new Response(gc()) : worker.fetch(request, ...rest)) };`;

const COLLECTION = /^\[\d+:(\w+)\] +\d+ ms: \S+(?: \(\w+\))* ([\d.]+) \([\d.]+\) -> /;
const OUTSIDE = /^\[\d+:(\w+)\] (?:External memory reported|Backing store memory): +(-?\d+) KB/;
const ROUND = 7;
const MB_PER_MIB = 1.048576;

/** `folder` is empty, and `flags` are V8's. */
export async function startWatchedWorker(folder: string, flags: string[]) {
  await build({
    stdin: { contents: COLLECTING, resolveDir: folder },
    alias: { worker: join(await ensureBuilt(), "worker.js") },
    external: ["cloudflare:*"],
    outfile: join(folder, "bundle/worker.js"),
    platform: "node",
    format: "esm",
    bundle: true,
    minify: true,
    logLevel: "error",
  });
  /** R2 and D1 are isolates of their own. Only the Worker's is ever told to collect. */
  const collections: { isolate: string; isAsked: boolean; heapMib: number; outsideMib: number }[] = [];
  const { error } = console;
  console.error = (line: unknown, ...more: unknown[]) => {
    const [text, collection, outside] = [String(line), COLLECTION.exec(String(line)), OUTSIDE.exec(String(line))];
    const last = outside && collections.findLast(({ isolate }) => isolate === outside[1]);
    if (collection) {
      const [, isolate = "", heap] = collection;
      collections.push({ isolate, isAsked: text.includes(" testing;"), heapMib: Number(heap), outsideMib: 0 });
    } else if (last) last.outsideMib = Math.max(last.outsideMib, Number(outside[2]) / 1024);
    else if (!/^\[\d+:0x/.test(text)) error(line, ...more);
  };
  process.env.MINIFLARE_WORKERD_V8_FLAGS = [...flags, "--expose-gc", "--trace-gc", "--trace-gc-verbose"].join(" ");
  const { url, db, stop } = await startWorkerd({
    bundle: join(folder, "bundle"),
    state: join(folder, "state"),
    tmp: join(folder, "tmp"),
    port: 0,
    vars: { SIGNING_KEY: await generateSecretKey(), ROOT_SECRET: crypto.randomUUID(), LOG_REQUESTS: "false" },
  });
  await migrate(db);

  let rounds = 0;
  /** Returns the place in the log of the round's third collection. Those after it only push it out of V8's buffer. */
  const collect = async (): Promise<number> => {
    const wanted = ROUND * rounds++ + 2;
    for (let count = 0; count < ROUND; count++) await (await fetch(`${url}/gc`)).text();
    for (let waitedMs = 0; waitedMs < 10_000; waitedMs += 20) {
      const found = collections.filter(({ isAsked }) => isAsked)[wanted];
      if (found) return collections.indexOf(found);
      await sleep(20);
    }
    throw new Error("V8's log does not show the collections that were asked for.");
  };
  return {
    url,
    /** In MB: the heap with its garbage, and ArrayBuffers and all else that is held outside it. */
    peakOf: async (work: () => Promise<unknown>): Promise<number> => {
      const from = await collect();
      await work();
      const to = await collect();
      const own = collections.slice(from, to).filter(({ isolate }) => isolate === collections[from]?.isolate);
      return MB_PER_MIB * own.reduce((most, { heapMib, outsideMib }) => Math.max(most, heapMib + outsideMib), 0);
    },
    stop: async () => {
      await stop();
      console.error = error;
      delete process.env.MINIFLARE_WORKERD_V8_FLAGS;
    },
  };
}
