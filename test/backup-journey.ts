// With the real commands: a home is backed up during a run and restored, and then a deployment is.
import { deepStrictEqual, equal, ok } from "node:assert/strict";
import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Sessions } from "../cli/client/sessions.ts";
import { Home } from "../cli/local/home.ts";
import { Client, verifyExport } from "../cli/sdk/index.ts";
import { ask, itemsOf, listsOf, SETTINGS, scoreAll, scoreSome, startDeployment } from "./backups.ts";
import { TestHome } from "./cli.ts";
import { playTrials } from "./played-trial.ts";
import { startReceiver } from "./receiver.ts";

export interface Sizes {
  evaluations: number;
  trialsEach: number;
  sessions: number;
  reviews: number;
}

/** Is given each backup and restore as it starts, and the id of its process. */
export type Watch = (name: string, pid: number, done: Promise<{ json(): any }>) => void;

const TASK = "ledger-evolve";

function newHome(): TestHome {
  const home = new TestHome();
  const lines = Object.entries({ ...SETTINGS, LEASE_TTL_MS: 5000 }).map((entry) => entry.join("="));
  writeFileSync(join(home.path, "server.env"), lines.join("\n"));
  return home;
}

async function fill(client: Client, hookUrl: string, sizes: Sizes): Promise<void> {
  const { connection } = client;
  const hook = await ask(connection, "/webhooks", { url: hookUrl, events: ["evaluation.completed"] });
  let id = "";
  for (let number = 0; number < sizes.evaluations; number++) {
    const files = (index: number) => ({ "agent.log": "done", "trajectory.json": JSON.stringify({ number, index }) });
    id = await playTrials(client, TASK, files, sizes.trialsEach);
  }
  for (let index = 0; index < sizes.reviews; index++) await ask(connection, "/reviews", { trial_id: `${id}.${index}` });
  const sessions = new Sessions(connection);
  for (let number = 0; number < sizes.sessions; number++) {
    const session = await ask(connection, "/sessions", { model: "canned", repository_id: "assay-example" });
    const turn = await sessions.finished(session.id, (await sessions.prompt(session.id, "Take a note.")).id);
    equal(turn.status, "completed");
  }
  const delivered = async () =>
    (await itemsOf(connection, `/webhooks/${hook.id}/deliveries`)).filter(({ status }) => status === "delivered");
  while ((await delivered()).length < sizes.evaluations) await sleep(100);
}

async function settled(client: Client): Promise<void> {
  while ((await ask(client.connection, "/status")).work.length > 0) await sleep(100);
}

/** Scores trials from before `backUp` until after it. Returns the check for a server that the backup is restored to. */
async function duringRun(source: Client, sizes: Sizes, backUp: () => Promise<unknown>) {
  await settled(source);
  const repeats = sizes.trialsEach;
  const going = await source.createEvaluation({ tasks: [TASK], agent: { name: "nop" }, pool: "going", repeats });
  await scoreSome(source.connection, "going", 2);
  while ((await source.evaluation(going.id)).summary.scored < 2) await sleep(50);
  const lists = await listsOf(source.connection, going.id);
  const backup = Promise.allSettled([backUp()]);
  // The last trial is held back, so that the run cannot end first.
  for (let left = repeats - 3; left > 0 && !(await Promise.race([backup, sleep(50)])); )
    left -= await scoreSome(source.connection, "going", 1);
  const [outcome] = await backup;
  if (outcome.status === "rejected") throw outcome.reason;

  return async (target: Client, keys: string[], folder: string) => {
    deepStrictEqual(await listsOf(target.connection, going.id), lists);
    const results = (client: Client) => itemsOf(client.connection, `/evaluations/${going.id}/results`);
    const kept = (await results(target)).filter(({ status }) => status === "scored");
    ok(kept.length >= 2);
    await scoreAll(target.connection, going);
    equal((await target.evaluation(going.id)).summary.scored, repeats);
    for (const all of [await results(source), await results(target)])
      for (const trial of kept) deepStrictEqual(all[trial.index], trial);
    let verified = 0;
    for (const { id, summary } of await itemsOf(target.connection, "/evaluations")) {
      await target.export(id, folder);
      const { findings, signed_results } = await verifyExport(folder, keys);
      deepStrictEqual([findings, signed_results], [[], summary.planned]);
      rmSync(folder, { recursive: true });
      verified += signed_results;
    }
    return verified;
  };
}

/** Returns how many results were verified in the restored home, and in the restored deployment. */
export async function backupJourney(sizes: Sizes, watch: Watch = () => {}): Promise<number[]> {
  const steps: (() => unknown)[] = [];
  try {
    return await travel(sizes, watch, (step) => steps.unshift(step));
  } finally {
    for (const step of steps) await step();
  }
}

async function travel(sizes: Sizes, watch: Watch, atEnd: (step: () => unknown) => void): Promise<number[]> {
  const [first, second, operator] = [newHome(), newHome(), new TestHome()];
  for (const home of [first, second, operator]) atEnd(() => home.remove());
  const receiver = await startReceiver();
  atEnd(receiver.stop);
  const inScratch = (name: string) => join(operator.path, name);
  const assay = async (home: TestHome, name: string, ...args: string[]) => {
    const env = home === operator ? { ASSAY_ROOT_SECRET: new Home(first.path).rootSecret } : {};
    const { child, done } = home.start([...args, "--json"], { env });
    watch(name, child.pid!, done);
    return (await done).json();
  };

  const { url, apiKey } = await first.serve();
  const source = new Client({ url, apiKey });
  await fill(source, receiver.url, sizes);
  const homeFile = inScratch("home.assay");
  const checkHome = await duringRun(source, sizes, () => assay(first, "Backup of a home", "backup", homeFile));
  copyFileSync(join(first.path, "secrets.json"), join(second.path, "secrets.json"));
  equal((await assay(second, "Restore into a home", "restore", homeFile)).same_secret, true);
  const restored = new Client(await second.serve("--no-runner"));
  const inHome = await checkHome(restored, new Home(second.path).trustedKeys, inScratch("export"));
  await second.run(["serve", "--stop"]);
  await first.run(["serve", "--stop"]);

  const deploy = async (name: string) => {
    const deployment = await startDeployment(inScratch(name), new Home(first.path).rootSecret!, {
      LEASE_TTL_MS: "5000",
    });
    atEnd(deployment.stop);
    return { url: deployment.url, client: new Client({ url: deployment.url, apiKey }) };
  };
  const [older, newer] = [await deploy("older"), await deploy("newer")];
  await assay(operator, "Restore of the home into a deployment", "restore", homeFile, "--url", older.url);
  await scoreAll(older.client.connection, (await itemsOf(older.client.connection, "/evaluations"))[0]);
  const file = inScratch("deployment.assay");
  const backUp = () => assay(operator, "Backup of a deployment", "backup", file, "--url", older.url);
  const checkDeployment = await duringRun(older.client, sizes, backUp);
  await assay(operator, "Restore into a deployment", "restore", file, "--url", newer.url);
  const { keys } = await ask(newer.client.connection, "/signing-keys");
  const published = keys.map(({ public_key }: { public_key: string }) => public_key);
  return [inHome, await checkDeployment(newer.client, published, inScratch("export"))];
}
