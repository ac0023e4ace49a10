// The Worker alone in workerd, as a deployment with one org, for the rows that measure the control plane.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensureBuilt } from "../bin/setup.js";
import { addOrg, migrate } from "../cli/local/database.ts";
import { startWorkerd } from "../cli/local/workerd.ts";
import { Client } from "../cli/sdk/index.ts";
import { ReportOutcomes } from "../core/jobs/protocol.ts";
import { LIMITS } from "../core/limits.ts";
import { generateSecretKey } from "../core/signing/keys.ts";
import { leaseByHand, reportOf } from "../test/by-hand.ts";
import { TestHome } from "../test/cli.ts";

export const TASK = {
  "task.toml": 'schema_version = "1.1"\n',
  "instruction.md": "Do nothing.\n",
  "tests/test.sh": "#!/bin/sh\necho 1 > /logs/verifier/reward.txt\n",
};

export type Server = Awaited<ReturnType<typeof startServer>>;

/** `wrap` is given the Worker's folder and an empty one, and fills that with another worker.js. */
export async function startServer(wrap?: (worker: string, outdir: string) => Promise<unknown>) {
  const home = new TestHome();
  const inHome = (name: string) => join(home.path, name);
  await wrap?.(await ensureBuilt(), inHome("bundle"));
  const before = workerdProcesses();
  const { url, db, fireCron, stop } = await startWorkerd({
    bundle: wrap ? inHome("bundle") : await ensureBuilt(),
    state: inHome("state"),
    tmp: inHome("tmp"),
    port: 0,
    vars: {
      SIGNING_KEY: await generateSecretKey(),
      ROOT_SECRET: crypto.randomUUID(),
      LOG_REQUESTS: "false",
      ORG_REQUESTS_PER_MINUTE: "100000",
    },
  });
  const pid = workerdProcesses().find((each) => !before.includes(each));
  const apiKey = `assay_${crypto.randomUUID()}`;
  await migrate(db);
  await addOrg(db, "bench", apiKey);
  const client = new Client({ url, apiKey });
  mkdirSync(inHome("trivial/tests"), { recursive: true });
  for (const [path, text] of Object.entries(TASK)) writeFileSync(inHome(`trivial/${path}`), text);
  await client.uploadTask(inHome("trivial"));
  let runner: ReturnType<TestHome["start"]> | undefined;
  async function stopRunner(): Promise<void> {
    runner?.child.kill("SIGTERM");
    await runner?.done;
  }

  return {
    url,
    db,
    fireCron,
    client,
    /** A request under /api/v1 that must succeed. With `json` it is a POST. */
    async send(path: string, json?: unknown): Promise<string> {
      const response = await fetch(`${url}/api/v1${path}`, {
        ...(json !== undefined && { method: "POST", body: JSON.stringify(json) }),
        headers: {
          authorization: `Bearer ${apiKey}`,
          "content-type": "application/json",
          "accept-encoding": "identity",
        },
      });
      if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
      return response.text();
    },
    /** All that workerd has used, in milliseconds. Linux only. */
    cpu: () =>
      readdirSync(`/proc/${pid}/task`)
        .map((thread) => Number.parseFloat(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8")) / 1e6)
        .reduce((sum, each) => sum + each),
    startRunner() {
      runner = home.start(["runner", "--concurrency", "2"], { env: { ASSAY_URL: url, ASSAY_API_KEY: apiKey } });
    },
    /** A whole evaluation with signed results and no sandboxes. Returns its id. */
    async play(repeats: number, atOnce: number = LIMITS.batch): Promise<string> {
      const { id } = await client.createEvaluation({
        tasks: ["trivial"],
        agent: { name: "nop" },
        pool: "hand",
        repeats,
      });
      for (let left = repeats; left > 0; ) {
        const leases = await leaseByHand(client.connection, "hand", atOnce);
        const reports = await Promise.all(leases.map((lease) => reportOf(lease, lease.job.index % 2)));
        await client.connection.json(ReportOutcomes, "/runner/results", { json: { reports }, token: leases[0]?.token });
        left -= leases.length;
      }
      return (await client.wait(id)).id;
    },
    stopRunner,
    async stop() {
      await stopRunner();
      await stop();
      await home.remove();
    },
  };
}

function workerdProcesses(): string[] {
  return readFileSync(`/proc/self/task/${process.pid}/children`, "utf8")
    .split(" ")
    .filter((pid) => pid !== "" && readFileSync(`/proc/${pid}/comm`, "utf8") === "workerd\n");
}
