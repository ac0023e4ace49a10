import { join } from "node:path";
import { ensureBuilt } from "../bin/setup.js";
import { Client } from "../cli/client/client.ts";
import { addOrg, migrate } from "../cli/local/database.ts";
import { startWorkerd } from "../cli/local/workerd.ts";
import { generateSecretKey } from "../core/signing/keys.ts";
import { Connection } from "../sandbox-runner/engine/client/connection.ts";
import { databaseOf } from "./database.ts";
import { tempFolder } from "./tasks.ts";

/** The Worker alone in real workerd, with two orgs and no runner. */
export async function startApi(
  vars: Record<string, string> = {},
  outbound?: (request: Request) => Promise<Response>,
  bundle?: string,
) {
  const folder = tempFolder();
  const state = join(folder, "state");
  const { url, miniflare, db, fireCron, stop } = await startWorkerd({
    bundle: bundle ?? (await ensureBuilt()),
    state,
    tmp: join(folder, "tmp"),
    port: 0,
    outbound,
    vars: { SIGNING_KEY: await generateSecretKey(), ROOT_SECRET: crypto.randomUUID(), LOG_REQUESTS: "false", ...vars },
  });
  await migrate(db);
  const orgOf = async (slug: string) => {
    const apiKey = `assay_${slug}`;
    await addOrg(db, slug, apiKey);
    /** A raw request under /api/v1. */
    const request = (path: string, { json, ...init }: RequestInit & { json?: unknown } = {}) =>
      fetch(`${url}/api/v1${path}`, {
        ...(json !== undefined && { method: "POST", body: JSON.stringify(json) }),
        ...init,
        headers: { authorization: `Bearer ${apiKey}`, "content-type": "application/json", ...(init.headers as object) },
      });
    return { apiKey, request, client: new Client(new Connection({ url, apiKey })) };
  };
  const [ours, theirs] = [await orgOf("ours"), await orgOf("theirs")];
  const tick = (time: number | Date = Date.now()) => fireCron(Number(time));
  return { url, state, db: databaseOf(db), miniflare, ours, theirs, tick, stop };
}
