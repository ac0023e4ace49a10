import { plural } from "../../../core/encoding/text.ts";
import { Problem } from "../../../core/problems.ts";
import { type Attempt, type Delivery, DeliveryQuery, WEBHOOK_LIMITS } from "../../../core/webhooks/webhook.ts";
import {
  getDelivery,
  hasUndelivered,
  listDeliveries,
  redeliver,
  redeliverAll,
  sendTest,
} from "../../features/webhooks/deliveries.ts";
import { findWebhook, toWebhook } from "../../features/webhooks/endpoints.ts";
import {
  Button,
  Code,
  Empty,
  Facts,
  Form,
  Link,
  Notice,
  Press,
  path,
  Section,
  Select,
  Status,
  Table,
  Tabs,
  Time,
} from "../kit/index.ts";
import { queryOf } from "../page/input.ts";
import { Pages } from "../page/pages.ts";
import { WebhookFields, webhookPath } from "./webhooks.tsx";

const WEBHOOK = "/settings/webhooks/:id";
const SOON_MS = 60_000;
const OVERLAPS = [
  { value: "86400", label: "For a day" },
  { value: String(WEBHOOK_LIMITS.overlapSec), label: "For a week" },
  { value: "0", label: "Not at all" },
];

export const deliveryPages = new Pages();

const answerOf = (attempt: Attempt | undefined) => attempt?.error ?? (attempt ? `HTTP ${attempt.status_code}` : "-");
const eventPath = (id: string, event: string) => webhookPath(id) + path`/deliveries/${event}`;
const isDue = ({ status, next_attempt_at }: Delivery) =>
  status === "pending" && (next_attempt_at === null || Date.parse(next_attempt_at) < Date.now() + SOON_MS);

deliveryPages.page(["admin"], WEBHOOK, async (c) => {
  const query = queryOf(c, DeliveryQuery);
  const webhook = toWebhook(await findWebhook(c.var.org, c.req.param("id")));
  const { id, url, enabled } = webhook;
  const page = await listDeliveries(c.var.org, id, { ...query, limit: 50 });
  const at = webhookPath(id);
  const tabs = ([undefined, "pending", "failed", "delivered"] as const).map((status) => ({
    label: status ? status.replace(/^./, (letter) => letter.toUpperCase()) : "All",
    to: status ? `${at}?status=${status}` : at,
    current: status === query.status,
  }));
  return {
    title: url,
    badge: <Status of={enabled ? "active" : "disabled"} />,
    crumbs: [
      ["Settings", "/settings"],
      ["Webhooks", "/settings/webhooks"],
    ],
    lead: webhook.description,
    live: page.items.some(isDue),
    actions: (
      <>
        <Press
          action={`${at}/enable`}
          confirm={enabled ? "Disable this webhook? It never gets the events that happen meanwhile." : undefined}
          values={{ enabled: String(!enabled) }}
        >
          {enabled ? "Disable" : "Enable"}
        </Press>
        {enabled && (
          <Press action={`${at}/test`} kind="primary">
            Send a test event
          </Press>
        )}
      </>
    ),
    body: (
      <>
        {webhook.disabled_reason === "gone" && (
          <Notice tone="warn">The receiver answered 410 Gone, so it was disabled.</Notice>
        )}
        <Section
          id="deliveries"
          title="Deliveries"
          hint={`Of the last ${WEBHOOK_LIMITS.logDays} days. An event keeps its id when it is sent again.`}
          actions={
            enabled &&
            (await hasUndelivered(c.var.org, id)) && (
              <Press action={`${at}/redeliver`}>Redeliver all that have not arrived</Press>
            )
          }
        >
          <Tabs label="Deliveries" tabs={tabs} />
          <Table
            label="Deliveries"
            rows={page}
            empty={<Empty title={`No ${query.status ?? ""} deliveries`} />}
            columns={[
              { head: "Event", cell: (event) => <Link to={eventPath(id, event.id)}>{event.type}</Link> },
              {
                head: "Status",
                cell: ({ status, next_attempt_at: next }) => (
                  <>
                    <Status of={status} />
                    {next && (
                      <small>
                        next try <Time at={next} />
                      </small>
                    )}
                  </>
                ),
              },
              { head: "Last answer", cell: ({ attempts }) => <p class="brief">{answerOf(attempts.at(-1))}</p> },
              { head: "Attempts", number: true, cell: ({ attempt_count }) => attempt_count },
              { head: "Created", cell: ({ created_at }) => <Time at={created_at} /> },
            ]}
            actions={(event) => enabled && <Press action={`${eventPath(id, event.id)}/redeliver`}>Redeliver</Press>}
          />
        </Section>
        <Section id="endpoint" title="Endpoint">
          <Facts
            of={{
              Id: <code>{id}</code>,
              Events: webhook.events.includes("*") ? "Every event" : webhook.events.join(", "),
              "Old secrets end": webhook.old_secrets_expire_at && <Time at={webhook.old_secrets_expire_at} />,
            }}
          />
          <Form action={at} fold="Edit">
            <WebhookFields of={webhook} isLocal={c.env.LOCAL === "true"} />
            <Button>Save</Button>
          </Form>
          <Form action={`${at}/rotate`} fold="Rotate the secret" inline>
            <Select name="overlap_sec" label="Sign with the old secret too" options={OVERLAPS} />
            <Button confirm="Rotate the secret? The old one stops signing at the time that you chose, and cannot be brought back.">
              Rotate the secret
            </Button>
          </Form>
          <Press
            action={`${at}/remove`}
            kind="danger"
            confirm="Remove this webhook, with its log and its undelivered events?"
          >
            Remove webhook
          </Press>
        </Section>
      </>
    ),
  };
});

deliveryPages.page(["admin"], `${WEBHOOK}/deliveries/:event_id`, async (c) => {
  const { id, event_id } = c.req.param();
  const delivery = await getDelivery(c.var.org, id, event_id);
  return {
    title: delivery.type,
    badge: <Status of={delivery.status} />,
    crumbs: [
      ["Settings", "/settings"],
      ["Webhooks", "/settings/webhooks"],
      ["Deliveries", webhookPath(id)],
    ],
    lead: <code>{delivery.id}</code>,
    live: isDue(delivery),
    actions: (
      <Press action={`${eventPath(id, event_id)}/redeliver`} kind="primary">
        Redeliver
      </Press>
    ),
    body: (
      <>
        <Section title="Attempts">
          <Table
            label="Attempts"
            rows={delivery.attempts.toReversed()}
            empty={<Empty title="It has not been tried yet" />}
            columns={[
              { head: "When", cell: ({ at }) => <Time at={at} /> },
              { head: "Outcome", cell: ({ error }) => <Status of={error === null ? "delivered" : "failed"} /> },
              {
                head: "Answer",
                cell: (attempt) => (
                  <>
                    {answerOf(attempt)}
                    <small class="mono brief">{attempt.response}</small>
                  </>
                ),
              },
              { head: "Took", number: true, cell: ({ duration_ms }) => `${duration_ms} ms` },
            ]}
          />
        </Section>
        <Section title="Body" hint="As it is signed and sent.">
          <Code text={delivery.body} label="Body" />
        </Section>
      </>
    ),
  };
});

deliveryPages.action(["admin"], `${WEBHOOK}/test`, "testWebhook", async (c) => ({
  target: (await sendTest(c.var.org, c.req.param("id"), crypto.randomUUID())).id,
  notice: "A test event is on its way.",
}));

deliveryPages.action(["admin"], `${WEBHOOK}/redeliver`, "redeliverWebhookEvents", async (c) => {
  const count = await redeliverAll(c.var.org, c.req.param("id"));
  if (count === 0) throw new Problem("conflict", "There is nothing to send: every event has arrived meanwhile.");
  return { notice: `Sending ${plural(count, "event")} again.` };
});

deliveryPages.action(["admin"], `${WEBHOOK}/deliveries/:event_id/redeliver`, "redeliverWebhookEvent", async (c) => {
  const { id, type } = await redeliver(c.var.org, c.req.param("id"), c.req.param("event_id"));
  return { target: id, notice: `Sending ${type} again.` };
});
