import type { Page } from "../../../core/pages.ts";
import { Problem } from "../../../core/problems.ts";
import {
  type Delivery,
  type DeliveryQuery,
  type DeliveryWithBody,
  WEBHOOK_LIMITS,
} from "../../../core/webhooks/webhook.ts";
import type { Org } from "../../platform/org.ts";
import { deliveriesOf } from "./announce.ts";
import { findWebhook } from "./endpoints.ts";
import { toMessage } from "./message.ts";

async function requireEnabled(org: Org, id: string): Promise<void> {
  if ((await findWebhook(org, id)).disabledReason === null) return;
  throw new Problem("conflict", `${id} is disabled. Enable it first: assay webhook update ${id} --enable`);
}

function found(delivery: DeliveryWithBody | null, eventId: string): DeliveryWithBody {
  if (delivery) return delivery;
  throw new Problem(
    "not_found",
    `This webhook's log has no event ${eventId}. It keeps ${WEBHOOK_LIMITS.logDays} days.`,
  );
}

export async function listDeliveries(org: Org, id: string, query: DeliveryQuery): Promise<Page<Delivery>> {
  await findWebhook(org, id);
  return deliveriesOf(org, id).list(query);
}

export async function getDelivery(org: Org, id: string, eventId: string): Promise<DeliveryWithBody> {
  await findWebhook(org, id);
  return found(await deliveriesOf(org, id).find(eventId), eventId);
}

/** It goes to this endpoint alone, whatever its filters. */
export async function sendTest(org: Org, id: string, key: string): Promise<DeliveryWithBody> {
  await requireEnabled(org, id);
  const message = await toMessage(
    org.id,
    { id: `${id}/${key}`, type: "webhook.test", data: { webhook_id: id } },
    Date.now(),
  );
  await deliveriesOf(org, id).add({ orgId: org.id, id }, [message]);
  return found(await deliveriesOf(org, id).find(message.id), message.id);
}

export async function redeliver(org: Org, id: string, eventId: string): Promise<DeliveryWithBody> {
  await requireEnabled(org, id);
  return found(await deliveriesOf(org, id).redeliver(eventId), eventId);
}

export async function redeliverAll(org: Org, id: string): Promise<number> {
  await requireEnabled(org, id);
  return deliveriesOf(org, id).redeliverAll();
}

/** Whether `redeliverAll` would send anything. */
export function hasUndelivered(org: Org, id: string): Promise<boolean> {
  return deliveriesOf(org, id).hasUndelivered();
}
