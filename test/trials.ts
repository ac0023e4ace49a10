import { setTimeout } from "node:timers/promises";
import { inject } from "vitest";
import { Client } from "../cli/client/client.ts";
import { follow } from "../cli/evaluations/follow.ts";
import { keepInUse } from "../cli/local/attach.ts";
import { Home } from "../cli/local/home.ts";
import { pushTasks } from "../cli/tasks/push.ts";
import { Connection } from "../sandbox-runner/engine/client/connection.ts";
import { loadTasks } from "../sandbox-runner/engine/task-files/load.ts";
import { TestHome } from "./cli.ts";

/** The command line on the home that tests share. */
export const shared = new TestHome(inject("sharedHome"));

let connected: Promise<Client> | undefined;

/** A client of the shared home's daemon: real workerd, and a real runner with real sandboxes. */
export function sharedClient(): Promise<Client> {
  connected ??= (async () => {
    const home = new Home(shared.path);
    keepInUse(home);
    const { code, stderr } = await shared.run(["results", "--limit", "1"]);
    if (code !== 0) throw new Error(stderr);
    // With no isolation every trial would wait for ever, so fail here, and say why.
    while (home.daemon?.runner.state === "starting") await setTimeout(20);
    if (home.daemon?.runner.state !== "ready") throw new Error(home.daemon?.runner.problem ?? "There is no runner.");
    return new Client(new Connection({ url: home.daemon.url, apiKey: home.apiKey }));
  })();
  return connected;
}

export const oracle = { name: "oracle" } as const;
export const nop = { name: "nop" } as const;
export const byo = (command: string) => ({ name: "byo", command }) as const;

type Request = Parameters<Client["createEvaluation"]>[0];

/** Runs task folders, ZIPs or catalog keys to the end. */
export async function evaluate(references: string[], agent: Request["agent"], options: Partial<Request> = {}) {
  const client = await sharedClient();
  const versions = await pushTasks(client, await loadTasks(references));
  const started = await client.createEvaluation({ tasks: versions.map(({ id }) => id), agent, ...options });
  const evaluation = await follow(client, started, new AbortController().signal);
  const trials = (await client.trials(evaluation.id)).map((trial) => ({
    ...trial,
    text: async (artifact: string) => Buffer.from(await client.artifact(evaluation.id, trial.id, artifact)).toString(),
  }));
  return { evaluation, trials };
}

/** One trial of one task. */
export async function trialOf(reference: string, agent: Request["agent"], options: Partial<Request> = {}) {
  return (await evaluate([reference], agent, options)).trials[0]!;
}
