import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type Command, Option } from "commander";
import { parseJson } from "../../core/encoding/shapes.ts";
import { DEFAULT_POOL, OwnPool } from "../../core/jobs/protocol.ts";
import { LIMITS } from "../../core/limits.ts";
import { messageOf, Problem } from "../../core/problems.ts";
import { BootOrder } from "../../core/runners/microvm.ts";
import { Connection } from "../../sandbox-runner/engine/client/connection.ts";
import { ImageDepot } from "../../sandbox-runner/engine/client/image-depot.ts";
import { containerSettings } from "../../sandbox-runner/engine/docker/settings.ts";
import { withBootLease } from "../../sandbox-runner/engine/leases/boot.ts";
import { RUNNER_NAME } from "../../sandbox-runner/engine/leases/runner.ts";
import { PROVIDER_CHOICES } from "../../sandbox-runner/engine/providers/index.ts";
import { thisMachine } from "../../sandbox-runner/engine/scheduler/machine.ts";
import { serveJobs, withSandboxes } from "../../sandbox-runner/start.ts";
import { readSecrets, readVariables } from "../agents/secrets.ts";
import { Pools } from "../client/pools.ts";
import { queryOf } from "../client/resource.ts";
import { connect, remoteEndpoint } from "../connection/connect.ts";
import { connectLocally } from "../local/attach.ts";
import type { RunnerMessage } from "../local/default-runner.ts";
import { Home } from "../local/home.ts";
import { hostTools } from "../local/self.ts";
import { describeConcurrency } from "../runners/concurrency.ts";
import { flagGrants, homeGrants } from "../runners/grants.ts";
import { allowEnvOption, networkOption, poolName } from "../runners/options.ts";
import { describePools } from "../runners/pools.ts";
import type { OptionsOf } from "../terminal/commands.ts";
import { badInput, EXIT, onInterrupt } from "../terminal/exit.ts";
import { repeatable, wholeNumber } from "../terminal/options.ts";
import { answer, note, printJsonLine } from "../terminal/print.ts";

const HELP = `
It works for ASSAY_URL with ASSAY_API_KEY, or else for the local server.
An admin makes a token for one pool with: assay org keys create NAME --pool POOL
Its jobs use the org's stored model keys, or else those in its environment.`;

function addFlags(command: Command) {
  const provider = new Option("--provider <name>", "what starts sandboxes (default: $ASSAY_PROVIDER, or auto)");
  return command
    .option("--concurrency <n>", "jobs at once (default: as the machine allows)", wholeNumber(1, LIMITS.concurrency))
    .option("--pool <name>", `the pool to take jobs from (default: the token's, or "${DEFAULT_POOL}")`, poolName)
    .addOption(provider.choices(PROVIDER_CHOICES))
    .option("--list", "list the pools and their runners, and run nothing")
    .option("--json", "print one line of JSON when ready, or the list as JSON")
    .addOption(new Option("--attached").hideHelp())
    .addOption(new Option("--boot").hideHelp())
    .optionsGroup("What its jobs may use:")
    .addOption(networkOption())
    .addOption(allowEnvOption())
    .option("--allow-secret <name>", "give this variable to agents that ask for it, unrecorded; repeatable", repeatable)
    .option("--allow-host <name>", "let jobs that ask for it reach this host; repeatable", repeatable)
    .option("--allow-repository <folder>", "let jobs read the git repositories in this folder; repeatable", repeatable)
    .option("--allow-push <repository>", "let loops push to this folder or address; repeatable", repeatable);
}
type Options = OptionsOf<typeof addFlags>;

export function define(command: Command): void {
  addFlags(command.addHelpText("after", HELP)).action((options) => {
    if (options.list) return list(options);
    return (options.boot ? workInMicroVm : options.attached ? workForDaemon : work)(new Home(), options);
  });
}

async function list({ pool }: Options): Promise<void> {
  const pools = (await new Pools((await connect()).connection).list()).filter(({ name }) => name === (pool ?? name));
  answer({ pools }, describePools(pools));
}

/** A runner follows the local server to a new port, and never starts it again. */
async function localConnection(home: Home, signal: AbortSignal): Promise<Connection> {
  const locate = async () => (home.daemon ? { url: home.daemon.url, apiKey: home.apiKey } : null);
  while (!home.daemon && !signal.aborted) await sleep(10);
  return new Connection((await locate()) ?? { url: "", apiKey: "" }, locate);
}

async function work(home: Home, options: Options): Promise<void> {
  const grants = {
    ...flagGrants({ hosts: options.allowHost, repositories: options.allowRepository, pushes: options.allowPush }),
    network: options.network,
    env: readVariables("--allow-env", options.allowEnv),
    secrets: readSecrets("--allow-secret", options.allowSecret),
  };
  const remote = remoteEndpoint();
  const interrupt = onInterrupt();
  await withSandboxes(
    { ...(await hostTools(home)), provider: options.provider, sharesPool: true },
    async (sandboxes) => {
      if (!remote) await connectLocally(home);
      const connection = remote ? new Connection(remote) : await localConnection(home, interrupt);
      const pool = await joinPool(connection, options.pool, interrupt);
      if (pool === null) return;
      const [slots, provider, { url }] = [options.concurrency, sandboxes.provider.name, connection];
      note(`Taking jobs from the pool "${pool}" at ${url}, in ${provider}.\n${describeConcurrency(slots)}`);
      const concurrency = slots ?? thisMachine().cores;
      if (options.json) printJsonLine({ runner: RUNNER_NAME, url, pool, concurrency, provider });
      await serveJobs({ connection, sandboxes, pool, slots, grants, log: note }, interrupt);
    },
  );
}

/** A runner may start before its server does. Null if it was interrupted first. */
async function joinPool(connection: Connection, pool: string | undefined, signal: AbortSignal): Promise<string | null> {
  const ask = (patienceMs: number) =>
    connection.json(OwnPool, `/runner/pool${queryOf({ pool })}`, { signal, patienceMs });
  try {
    const own = await ask(0).catch((error: unknown) => {
      if (!(error instanceof Problem) || error.toDocument().status < 500) throw error;
      note(`${error.message} Trying again until it answers.`);
      return ask(Infinity);
    });
    return own.pool;
  } catch (error) {
    if (signal.aborted) return null;
    throw error;
  }
}

/** The microVM is its job's alone and holds no keys, so the runner grants the hosts that the server names. */
async function workInMicroVm(home: Home, { provider }: Options): Promise<void> {
  const order = process.stdin.isTTY ? undefined : parseJson(BootOrder, await text(process.stdin));
  if (!order) throw badInput("--boot is for a microVM, which is given its server and its token on standard input.");
  process.env.ASSAY_REGISTRIES = [...containerSettings(process.env).registries, ...order.registries].join();
  const connection = new Connection({ url: order.url, apiKey: order.token });
  await withBootLease(connection, async (claim) =>
    withSandboxes({ ...(await hostTools(home)), provider }, async (opened) => {
      const { pool, hosts, ...only } = await claim();
      const grants = { upstreams: {}, hosts, loopbackAgents: false };
      const sandboxes = { ...opened, depot: new ImageDepot(connection, only.lease.token) };
      await serveJobs({ connection, sandboxes, pool, slots: 1, grants, log: note, only }, onInterrupt());
    }),
  );
}

/** The daemon's own runner. It serves the user who asked for the run, so `--concurrency` may go past the cores. */
async function workForDaemon(home: Home, { pool = DEFAULT_POOL }: Options): Promise<void> {
  const tell = (message: RunnerMessage) => process.send?.(message);
  // The daemon was killed. The janitor clears up, and the leases run out.
  process.on("disconnect", () => process.exit(EXIT.incomplete));
  if (!process.connected) return;
  process.channel?.unref();
  const interrupt = onInterrupt();
  try {
    await withSandboxes(await hostTools(home), async (sandboxes) => {
      tell({ problem: null });
      const connection = await localConnection(home, interrupt);
      const grants = homeGrants(home);
      await serveJobs({ connection, sandboxes, pool, obeysRuns: true, grants, log: note }, interrupt);
    });
  } catch (error) {
    tell({ problem: messageOf(error) });
  }
}
