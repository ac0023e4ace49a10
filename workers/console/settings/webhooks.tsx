import { EVENT_FILTERS } from "../../../core/webhooks/events.ts";
import {
  CreateWebhook,
  RotateSecret,
  UpdateWebhook,
  type Webhook,
  type WebhookWithSecret,
} from "../../../core/webhooks/webhook.ts";
import {
  createWebhook,
  listWebhooks,
  removeWebhook,
  rotateSecret,
  updateWebhook,
} from "../../features/webhooks/endpoints.ts";
import { Button, Choices, Empty, Field, Form, Link, path, Section, Status, Table, Time } from "../kit/index.ts";
import { type Input, parse } from "../page/input.ts";
import { Pages } from "../page/pages.ts";
import { ALL } from "../projects/choice.tsx";
import { secretView, settingsView } from "./frame.tsx";

export const webhookPages = new Pages();

export const webhookPath = (id: string) => path`/settings/webhooks/${id}`;
const auditOf = ({ id, url }: Webhook) => ({ target: id, details: { host: new URL(url).host } });

export function WebhookFields({ of, isLocal }: { of?: Webhook; isLocal: boolean }) {
  const events = EVENT_FILTERS.toSorted().map((value) => ({ value, label: value === "*" ? "Every event" : value }));
  return (
    <>
      <Field name="url" label="URL" type="url" required value={of?.url} placeholder="https://example.com/assay" />
      <Field name="description" label="Description" maxlength={500} value={of?.description} />
      <div class="many">
        <Choices name="events" label="Events" many options={events} values={of?.events ?? ["*"]} />
      </div>
      {isLocal && (
        <Choices
          name="allow_loopback"
          label="Address"
          many
          values={[String(of?.allow_loopback)]}
          options={[{ value: "true", label: "Let the URL name this machine" }]}
        />
      )}
    </>
  );
}

function fieldsOf(input: Input) {
  const { url, description = "", allow_loopback } = input.values;
  return { url, description, events: input.all("events"), allow_loopback: allow_loopback === "true" };
}

function showSecret(webhook: WebhookWithSecret) {
  const advice = "The receiver checks each event's signature with this secret, as Standard Webhooks describes.";
  return { view: secretView("Signing secret", advice, webhook.secret, webhookPath(webhook.id)), ...auditOf(webhook) };
}

webhookPages.page(["admin"], "/settings/webhooks", async (c) => {
  const { items } = await listWebhooks(c.var.org, ALL);
  return settingsView(
    <>
      <Section title="Webhooks" hint="Each endpoint gets signed events, and they are sent again until they arrive.">
        <Table
          label="Webhooks"
          rows={items}
          empty={
            <Empty title="No webhooks yet">
              Hear when a run ends, a sweep regresses, or an agent waits for approval.
            </Empty>
          }
          columns={[
            {
              head: "Endpoint",
              cell: ({ id, url }) => <Link to={webhookPath(id)}>{url}</Link>,
              brief: ({ description }) => description,
            },
            { head: "Events", cell: ({ events }) => (events.includes("*") ? "Every event" : events.join(", ")) },
            { head: "Status", cell: ({ enabled }) => <Status of={enabled ? "active" : "disabled"} /> },
            { head: "Added", cell: ({ created_at }) => <Time at={created_at} /> },
          ]}
        />
      </Section>
      <Section title="New webhook">
        <Form action="/settings/webhooks">
          <WebhookFields isLocal={c.env.LOCAL === "true"} />
          <Button>Add webhook</Button>
        </Form>
      </Section>
    </>,
  );
});

webhookPages.action(["admin"], "/settings/webhooks", "createWebhook", async (c, input) =>
  showSecret(await createWebhook(c.var.org, parse(CreateWebhook, fieldsOf(input)), input.key)),
);

webhookPages.action(["admin"], "/settings/webhooks/:id", "updateWebhook", async (c, input) => ({
  notice: "Saved.",
  ...auditOf(await updateWebhook(c.var.org, c.req.param("id"), parse(UpdateWebhook, fieldsOf(input)))),
}));

webhookPages.action(["admin"], "/settings/webhooks/:id/enable", "updateWebhook", async (c, { values }) => {
  const webhook = await updateWebhook(c.var.org, c.req.param("id"), { enabled: values.enabled !== "false" });
  return { notice: webhook.enabled ? "Enabled." : "Disabled. It gets no events meanwhile.", ...auditOf(webhook) };
});

webhookPages.action(["admin"], "/settings/webhooks/:id/rotate", "rotateWebhookSecret", async (c, input) => {
  const { overlap_sec } = parse(RotateSecret, { overlap_sec: input.number("overlap_sec") });
  return showSecret(await rotateSecret(c.var.org, c.req.param("id"), overlap_sec, input.key));
});

webhookPages.action(["admin"], "/settings/webhooks/:id/remove", "removeWebhook", async (c) => ({
  to: "/settings/webhooks",
  notice: "Removed the webhook.",
  ...auditOf(await removeWebhook(c.var.org, c.req.param("id"))),
}));
