// What the tests and the benchmark of backups share: a server, work to fill it with, and ways to compare two servers.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ensureBuilt } from "../bin/setup.js";
import { OperatorConnection } from "../cli/connection/operator.ts";
import { migrate } from "../cli/local/database.ts";
import { startWorkerd } from "../cli/local/workerd.ts";
import { ReportOutcomes } from "../core/jobs/protocol.ts";
import { generateSecretKey } from "../core/signing/keys.ts";
import type { Connection } from "../sandbox-runner/engine/client/connection.ts";
import { leaseByHand, reportOf } from "./by-hand.ts";
import { operationsOf } from "./openapi.ts";

export const SETTINGS = {
  LOG_REQUESTS: "false",
  WEBHOOK_ALLOW_HOSTS: "127.0.0.1",
  ORG_REQUESTS_PER_MINUTE: "100000",
};

/** The Worker as `npm run deploy` leaves it, with a signing key of its own. */
export async function startDeployment(folder: string, rootSecret: string, vars: Record<string, string> = {}) {
  const workerd = await startWorkerd({
    bundle: await ensureBuilt(),
    state: join(folder, "state"),
    tmp: join(folder, "tmp"),
    port: 0,
    vars: { ...SETTINGS, SIGNING_KEY: await generateSecretKey(), ROOT_SECRET: rootSecret, ...vars },
  });
  await migrate(workerd.db);
  return { ...workerd, operator: new OperatorConnection(workerd.url, rootSecret) };
}

export const ask = (connection: Connection, path: string, json?: object, token?: string): Promise<any> =>
  connection.send(path, { json, token }, async (reply) =>
    JSON.parse((await reply.text()).replaceAll(connection.url, "ORIGIN")),
  );

export async function itemsOf(connection: Connection, path: string): Promise<any[]> {
  const items: unknown[] = [];
  for (let cursor = ""; ; ) {
    const page = await ask(connection, `${path}${cursor && `?cursor=${encodeURIComponent(cursor)}`}`);
    if (!page.items) return [page];
    items.push(...page.items);
    if (!page.next_cursor) return items;
    cursor = page.next_cursor;
  }
}

/** Those that tell of the caller, the runners, the server's own key or the time, and not of what is stored. */
const NOT_STORED = ["/status", "/me", "/pools", "/signing-keys"];
const UNDER = {
  "/evaluations": ["results"],
  "/sessions": ["turns", "events", "requests"],
  "/webhooks": ["deliveries"],
};

/** Every page of every list that the API's document has, and of those under their items. `except` is an item's id. */
export async function listsOf(connection: Connection, except?: string): Promise<Record<string, any[]>> {
  const paths = operationsOf(await ask(connection, "/openapi.json"))
    .filter(({ method, path }) => method === "GET" && !path.includes("{") && !NOT_STORED.includes(path))
    .filter(({ security }) => security?.some(({ bearer }) => bearer?.includes("read") || bearer?.includes("admin")))
    .filter(({ parameters = [] }) => !parameters.some(({ required }) => required))
    .map(({ path }) => path);
  const lists: Record<string, any[]> = {};
  for (const path of paths) {
    lists[path] = (await itemsOf(connection, path)).filter(({ id }) => except === undefined || id !== except);
    for (const part of UNDER[path as keyof typeof UNDER] ?? [])
      for (const { id } of lists[path])
        lists[`${path}/${id}/${part}`] = await itemsOf(connection, `${path}/${id}/${part}`);
  }
  return lists;
}

/** Leases trials and scores them. Returns how many. */
export async function scoreSome(connection: Connection, pool: string, count: number): Promise<number> {
  const leases = await leaseByHand(connection, pool, count);
  if (leases.length === 0) return 0;
  const reports = await Promise.all(leases.map((lease) => reportOf(lease, (lease.job.index % 7) / 7)));
  await connection.json(ReportOutcomes, "/runner/results", { json: { reports }, token: leases[0]?.token });
  return leases.length;
}

export async function scoreAll(connection: Connection, { id, pool }: { id: string; pool: string }): Promise<void> {
  while ((await ask(connection, `/evaluations/${id}`)).status !== "completed")
    while ((await scoreSome(connection, pool, 32)) > 0 || (await sleep(100)));
}
