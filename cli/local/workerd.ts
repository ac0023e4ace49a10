import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type * as MiniflareModule from "miniflare";
import { parse } from "smol-toml";
import { z } from "zod";
import { messageOf, Problem } from "../../core/problems.ts";
import { errorCode } from "../../sandbox-runner/engine/host/files.ts";
import { PACKAGE_ROOT } from "../../sandbox-runner/engine/host/package.ts";
import { HEAP_FLAGS } from "./heap.ts";
import { sideDoor } from "./side-door.ts";

const WranglerConfig = z.object({
  name: z.string(),
  compatibility_date: z.string(),
  compatibility_flags: z.array(z.string()).default([]),
  vars: z.record(z.string(), z.string()),
  d1_databases: z.array(z.object({ binding: z.string(), database_name: z.string() })),
  r2_buckets: z.array(z.object({ binding: z.string(), bucket_name: z.string() })),
  durable_objects: z.object({ bindings: z.array(z.object({ name: z.string(), class_name: z.string() })) }),
});

export function wranglerConfig(): z.infer<typeof WranglerConfig> {
  return WranglerConfig.parse(parse(readFileSync(join(PACKAGE_ROOT, "wrangler.toml"), "utf8")));
}

/** workerd would outlive a daemon that is killed, and then share its state folder with the next one. */
const TIED_TO_PARENT = `#!/bin/sh
if command -v setpriv >/dev/null; then exec setsid setpriv --pdeathsig KILL "$ASSAY_WORKERD" "$@"; fi
(while kill -0 $PPID && kill -0 $$; do sleep 0.2; done; kill -9 $$) >/dev/null 2>&1 3>&- &
exec "$ASSAY_WORKERD" "$@"
`;

/** workerd says this at every start, because of the flags for its heap. */
const HARMLESS = "bootstrap compile cache failed its compatibility check";

export interface WorkerdOptions {
  /** The folder that holds worker.js. */
  bundle: string;
  state: string;
  /** Emptied first. */
  tmp: string;
  port: number;
  vars: Record<string, string>;
  /** Answers the Worker's own requests, in place of the network. */
  outbound?: (request: Request) => Promise<Response>;
}

export type Workerd = Awaited<ReturnType<typeof startWorkerd>>;

/** The deployed Worker, with the bindings of wrangler.toml, in real workerd on loopback. */
export async function startWorkerd({ bundle, state, tmp, port, vars, outbound }: WorkerdOptions) {
  // Miniflare and workerd find files beside themselves, so they are no part of the command line's bundle.
  const fromPackage = createRequire(join(PACKAGE_ROOT, "package.json"));
  const { Miniflare, convertV4MiniflareOptions } = fromPackage("./dist/miniflare/index.cjs") as typeof MiniflareModule;
  const workerd = (fromPackage("workerd") as { default: string }).default;
  const config = wranglerConfig();
  rmSync(tmp, { recursive: true, force: true });
  mkdirSync(tmp, { recursive: true });
  writeFileSync(join(tmp, "workerd"), TIED_TO_PARENT, { mode: 0o700 });

  const compatibilityDate = config.compatibility_date;
  const d1Databases = Object.fromEntries(config.d1_databases.map((each) => [each.binding, each.database_name]));
  const worker = {
    name: config.name,
    modules: true,
    script: readFileSync(join(bundle, "worker.js"), "utf8"),
    compatibilityDate,
    compatibilityFlags: config.compatibility_flags,
    bindings: { ...config.vars, ...vars },
    d1Databases,
    r2Buckets: Object.fromEntries(config.r2_buckets.map((each) => [each.binding, each.bucket_name])),
    durableObjects: Object.fromEntries(
      config.durable_objects.bindings.map((each) => [each.name, { className: each.class_name, useSQLite: true }]),
    ),
    serviceBindings: { CATALOG: serveCatalog as unknown as () => Promise<MiniflareModule.Response> },
    ...(outbound && { outboundService: outbound as unknown as () => Promise<MiniflareModule.Response> }),
  };
  const door = sideDoor(() => miniflare.ready);
  const options = convertV4MiniflareOptions({
    workers: [worker, { ...door.options, compatibilityDate, d1Databases, serviceBindings: { WORKER: config.name } }],
    resourcePersistencePath: state,
    host: "127.0.0.1",
    port,
    cf: false,
    logRequests: false,
    unsafeRuntimeEnv: { ASSAY_WORKERD: workerd },
    handleStructuredLogs: ({ message }: { message: string }) => message.includes(HARMLESS) || console.error(message),
  });
  process.env.MINIFLARE_WORKERD_PATH = join(tmp, "workerd");
  process.env.MINIFLARE_WORKERD_V8_FLAGS ??= HEAP_FLAGS.workerd.join(" ");
  const miniflare: MiniflareModule.Miniflare = withoutSideEffects(tmp, () => new Miniflare(options));
  try {
    const { origin } = await miniflare.ready;
    return { url: origin, miniflare, db: door.db, fireCron: door.fireCron, stop: () => miniflare.dispose() };
  } catch (error) {
    await miniflare.dispose().catch(() => {});
    if (errorCode(error) === "ERR_ADDRESS_IN_USE")
      throw new Problem("invalid_request", `Port ${port} is in use. Choose another with --port.`, ["port"]);
    throw new Problem("unavailable", `The local server did not start: ${messageOf(error)}`);
  }
}

/** Only the Worker can call this. Nothing is read until it does, so the catalog adds nothing to a start. */
async function serveCatalog({ url }: Request): Promise<Response> {
  try {
    const { catalogFile } = await import("../tasks/catalog-files.ts");
    return Response.json(await catalogFile(url.endsWith("/tasks.json") ? "tasks.json" : "archives.json"));
  } catch (error) {
    return new Response(messageOf(error), { status: 500 });
  }
}

/** Miniflare would end the process at the first signal, and keep files in the system's temporary folder. */
function withoutSideEffects<Value>(tmp: string, make: () => Value): Value {
  const signals = (["SIGINT", "SIGTERM", "SIGHUP"] as const).map((name) => ({ name, ours: process.listeners(name) }));
  const { TMPDIR } = process.env;
  process.env.TMPDIR = tmp;
  try {
    return make();
  } finally {
    if (TMPDIR === undefined) delete process.env.TMPDIR;
    else process.env.TMPDIR = TMPDIR;
    for (const { name, ours } of signals) {
      for (const listener of process.listeners(name)) if (!ours.includes(listener)) process.off(name, listener);
    }
  }
}
