import { setTimeout as sleep } from "node:timers/promises";
import { Webhook } from "standardwebhooks";
import { z } from "zod";
import { parseJson } from "../../core/encoding/shapes.ts";
import { Webhooks } from "../client/webhooks.ts";
import type { Place } from "./trials.ts";

const Echo = z.record(z.string(), z.string());

/** The deployment posts to its own address, which answers with the signature that arrived. Returns that address. */
export async function tryWebhook({ client, timeoutSec, signal }: Place): Promise<string> {
  const [webhooks, url] = [new Webhooks(client.connection), `${client.connection.url}/health/webhook`];
  const { id, secret } = await webhooks.create({ url, events: ["sweep.*"], description: "assay doctor --hosted" });
  try {
    let delivery = await webhooks.test(id);
    for (const deadline = Date.now() + timeoutSec * 1000; delivery.attempts.length === 0; ) {
      if (Date.now() > deadline) throw new Error(`The event was not sent within ${timeoutSec} s.`);
      await sleep(250, undefined, { signal });
      delivery = await webhooks.delivery(id, delivery.id);
    }
    const [{ error, response } = { error: null, response: "" }] = delivery.attempts;
    if (error !== null) throw new Error(`${url}: ${error} ${response}`.trim());
    new Webhook(secret).verify(delivery.body, parseJson(Echo, response) ?? {});
    return url;
  } finally {
    await webhooks.remove(id);
  }
}
