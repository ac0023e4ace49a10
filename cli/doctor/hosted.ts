// What only a live account can show. It runs real trials, in a project of their own.
import { DEFAULT_POOL, PoolName } from "../../core/jobs/protocol.ts";
import { PublishedKeys } from "../../core/signing/keys.ts";
import { Connection } from "../../sandbox-runner/engine/client/connection.ts";
import { checkedBackup } from "../backups/check.ts";
import { describeContents } from "../backups/tally.ts";
import { Client } from "../client/client.ts";
import { remoteEndpoint } from "../connection/connect.ts";
import { connectAsOperator } from "../connection/operator.ts";
import { readExport } from "../exports/read.ts";
import { verifyExportFiles } from "../exports/verify.ts";
import { writeExport } from "../exports/write.ts";
import { badInput, onInterrupt } from "../terminal/exit.ts";
import { withTempFolder } from "../terminal/temp-folder.ts";
import { type Checks, type Finding, ok } from "./checks.ts";
import { allowlistProbe, BOOT, closedProbe, imageProbe, isolationProbe, UNLISTED_HOST } from "./probes.ts";
import { findPool, openProject, type Place, runProbe } from "./trials.ts";
import { tryWebhook } from "./webhook.ts";

interface Options {
  pool?: string;
  image?: string;
  reach?: string;
  timeout?: number;
}

async function health({ client }: Place): Promise<Finding> {
  const { url } = client.connection;
  const { org } = await client.status(0);
  const response = await fetch(`${url}/health`, { signal: AbortSignal.timeout(30_000) });
  if (!response.ok)
    throw new Error(`${url}/health answered ${response.status}: ${(await response.text()).slice(0, 300)}`);
  return ok(`${url} has its database, bucket and secrets, and knows the key, of the org ${org}.`);
}

async function boot(place: Place) {
  const pool = await findPool(place);
  if (pool && !pool.served)
    throw new Error(
      `No microVM or runner serves the pool "${pool.name}". ${pool.advice ?? "Set VERCEL_TOKEN and MICROVM_ORGS, or start: assay runner"}`,
    );
  await openProject(place);
  const since = Date.now();
  const { evaluationId } = await runProbe(place, BOOT);
  const took = `scored a trial in ${Math.ceil((Date.now() - since) / 1000)} s`;
  const { microvms, runners = [] } = (await findPool(place)) ?? {};
  const finding: Finding = !microvms
    ? ok(`A runner ${took}. The pool "${place.pool}" has no microVMs.`)
    : runners.some(({ connected }) => connected)
      ? { status: "warning", detail: `A microVM or a runner ${took}. To be sure of microVMs, stop the pool's runners.` }
      : ok(`A microVM booted, and ${took}.`);
  return { evaluationId, finding };
}

async function isolation(place: Place): Promise<Finding> {
  const { provider = "", enforced = {} } = (await runProbe(place, isolationProbe())).trial.isolation ?? {};
  const limits = Object.entries(enforced).map((pair) => pair.join(" "));
  return ok(`Under ${provider} an agent sees no test, solution, token, runner or disk. Limits: ${limits.join(", ")}.`);
}

async function network(place: Place, target: URL): Promise<Finding> {
  // First, since a host that is down would look like one that is refused.
  const { trial } = await runProbe(place, allowlistProbe(target));
  const unlisted = trial.isolation?.network?.hosts.find(({ host }) => host === UNLISTED_HOST);
  if (unlisted?.outcome !== "refused" || !unlisted.reason.startsWith("not granted"))
    throw new Error(
      `The allowlist did not refuse ${UNLISTED_HOST}, or did not record it. See: assay results ${trial.id}`,
    );
  await runProbe(place, closedProbe(target.href));
  return ok(`A task reaches ${target.host} only when it lists it, and a host that is not listed is refused.`);
}

async function signature({ client }: Place, evaluationId: string): Promise<Finding> {
  const { keys } = await client.connection.json(PublishedKeys, "/signing-keys");
  const { findings, signed_results } = await withTempFolder("doctor", async (folder) => {
    await writeExport(client, evaluationId, folder);
    return verifyExportFiles(
      await readExport(folder),
      keys.map(({ public_key }) => public_key),
    );
  });
  if (findings.length > 0 || signed_results === 0)
    throw new Error(findings.map(({ file, problem }) => `${file} ${problem}`).join("\n") || "No result is signed.");
  return ok(`The export of ${evaluationId} verifies against the published keys.`);
}

async function backup({ signal }: Place): Promise<Finding> {
  const taken = await checkedBackup(await connectAsOperator(), { signal });
  return ok(`A backup of ${describeContents(taken)} was taken, read back and thrown away.`);
}

export function hostedChecks({
  pool = DEFAULT_POOL,
  image = "debian:stable-slim",
  reach,
  timeout = 600,
}: Options): Checks {
  const endpoint = remoteEndpoint();
  if (!endpoint) throw badInput("--hosted checks a deployment. Name one first: assay login URL");
  const target = URL.parse(reach ?? `${endpoint.url}/health`);
  if (!target || !/^https?:$/.test(target.protocol)) throw badInput("--reach: give an http or https URL.");
  if (!/^\w[\w./:@-]*$/.test(image)) throw badInput("--image: give an image's name, such as debian:stable-slim.");
  if (!PoolName.safeParse(pool).success) throw badInput(`--pool: "${pool}" is not the name of a pool.`);
  const place = { client: new Client(new Connection(endpoint)), pool, timeoutSec: timeout, signal: onInterrupt() };
  let booted: string | undefined;
  const afterBoot = (check: (evaluationId: string) => Promise<Finding>) => async () => {
    if (booted === undefined) throw new Error("Not tried, since no trial ran.");
    return check(booted);
  };
  return {
    server: () => health(place),
    async boot() {
      const { evaluationId, finding } = await boot(place);
      booted = evaluationId;
      return finding;
    },
    isolation: afterBoot(() => isolation(place)),
    network: afterBoot(() => network(place, target)),
    images: afterBoot(async () => {
      await runProbe(place, imageProbe(image, target));
      return ok(`A task was built on ${image}, and reached its sidecar and the public network.`);
    }),
    signature: afterBoot((id) => signature(place, id)),
    webhook: async () => ok(`A signed event arrived at ${await tryWebhook(place)}.`),
    backup: () => backup(place),
  };
}
