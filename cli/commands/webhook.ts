import { setTimeout as sleep } from "node:timers/promises";
import { type Command, InvalidArgumentError, Option } from "commander";
import { plural } from "../../core/encoding/text.ts";
import { formatTime } from "../../core/reports/numbers.ts";
import { EVENT_TYPES, EVENTS } from "../../core/webhooks/events.ts";
import {
  type Attempt,
  Delivery,
  type DeliveryWithBody,
  WEBHOOK_LIMITS,
  type Webhook,
} from "../../core/webhooks/webhook.ts";
import { collect } from "../client/pages.ts";
import { Webhooks } from "../client/webhooks.ts";
import { connect } from "../connection/connect.ts";
import { addExamples, output, subcommand } from "../terminal/commands.ts";
import { badInput, EXIT } from "../terminal/exit.ts";
import { commaList, wholeNumber } from "../terminal/options.ts";
import { answer, listing, print, printJson, table } from "../terminal/print.ts";

const UNIT_SEC: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };
const WAIT_MS = 150_000;

const api = async () => new Webhooks((await connect()).connection);

function duration(text: string): number {
  const [, amount, unit = ""] = /^(\d+)([smhd])$/.exec(text === "0" ? "0s" : text) ?? [];
  const seconds = Number(amount) * (UNIT_SEC[unit] ?? Number.NaN);
  if (seconds <= WEBHOOK_LIMITS.overlapSec) return seconds;
  throw new InvalidArgumentError("Give 0, or a time such as 30m, 12h or 2d, up to 7d.");
}

const eventTypes = commaList<string>((text) => text.match(/\S+/g) ?? []);

export function define(group: Command): void {
  addExamples(group, "assay webhook add https://example.com/hook --events trial.scored");
  const WEBHOOK = ["<webhook>", "its id"] as const;
  const onOne = (name: string, summary: string) => subcommand(group, name, summary).argument(...WEBHOOK);
  const withSettings = (name: string, summary: string) =>
    subcommand(group, name, summary)
      .option("--events <types>", "the events to send, such as trial.scored,sweep.* (default: all)", eventTypes)
      .option("--description <text>", "what it is for")
      .option("--allow-loopback", "let the URL name this machine, such as http://localhost:3000");

  withSettings("add", "add an endpoint, and print its secret")
    .argument("<url>", "where events are posted")
    .action(async (url, { events, description, allowLoopback }) => {
      const webhook = await (await api()).create({ url, events, description, allow_loopback: allowLoopback });
      const next = `To try it: assay webhook test ${webhook.id}`;
      answer(webhook, `Added ${webhook.id}. Its secret is shown this once:\n\n  ${webhook.secret}\n\n${next}`);
    });
  subcommand(group, "list", "list endpoints").action(async () => {
    const webhooks = await collect((await api()).list());
    answer({ webhooks }, listing(webhooks, rowOf) || "No webhooks. Add one with: assay webhook add URL");
  });
  subcommand(group, "events", "list the types of event").action(() => {
    const events = EVENT_TYPES.map((type) => ({ type, description: EVENTS[type].description ?? "" }));
    answer({ events }, table(events.map(({ type, description }) => [type, description])));
  });
  withSettings("update", "change an endpoint")
    .argument(...WEBHOOK)
    .option("--url <url>", "where events go, those that wait for a retry included")
    .addOption(new Option("--enable", "send it events again").conflicts("disable"))
    .option("--disable", "send it no events")
    .action(async (id, { url, events, description, allowLoopback, enable, disable }) => {
      const change = { url, events, description, allow_loopback: allowLoopback, enabled: disable ? false : enable };
      if (Object.values(change).every((value) => value === undefined))
        throw badInput("Say what to change: --url, --events, --description, --enable or --disable.");
      const webhook = await (await api()).update(id, change);
      answer(webhook, listing([webhook], rowOf));
    });
  onOne("test", "send a test event, and show the answer").action(async (id) => {
    const webhooks = await api();
    await reportNextAttempt(webhooks, id, await webhooks.test(id));
  });
  onOne("deliveries", "list an endpoint's events, or show one with its attempts")
    .argument("[event]", "an event's id")
    .addOption(new Option("--status <status>", "only those with this status").choices(Delivery.shape.status.options))
    .addOption(new Option("--type <type>", "only those of this type").choices(EVENT_TYPES))
    .option("--limit <n>", "how many of the newest to list", wholeNumber(1, 1_000_000), 50)
    .action(async (id, event, { status, type, limit }) => {
      if (event !== undefined) return showDelivery(await (await api()).delivery(id, event));
      const deliveries = await collect((await api()).deliveries(id, { status, type }), limit);
      const text = listing(deliveries, (each) => ({
        event: each.id,
        type: each.type,
        created: formatTime(each.created_at),
        status: each.status,
        attempts: each.attempt_count,
        next: each.next_attempt_at && formatTime(each.next_attempt_at),
        last_attempt: outcomeOf(each.attempts.at(-1)),
      }));
      answer({ deliveries }, text || "No deliveries.");
    });
  onOne("redeliver", "send an event again now")
    .argument("[event]", "an event's id")
    .option("--all", "send every event that has not arrived")
    .action(async (id, event, { all = false }) => {
      if (all === (event !== undefined)) throw badInput("Name one event, or give --all.");
      const webhooks = await api();
      if (event !== undefined) return reportNextAttempt(webhooks, id, await webhooks.redeliver(id, event));
      const { count } = await webhooks.redeliverAll(id);
      const sending = `Sending ${plural(count, "event")} again. To follow: assay webhook deliveries ${id}`;
      answer(
        { count },
        count > 0 ? sending : "Nothing to send: every event has arrived. A test event is sent again only by its id.",
      );
    });
  onOne("rotate", "make a new secret, and print it")
    .option("--overlap <time>", "how long the old secret signs too, such as 0, 30m or 2d (default: 24h)", duration)
    .action(async (id, { overlap }) => {
      const webhook = await (await api()).rotate(id, overlap);
      const until = webhook.old_secrets_expire_at;
      const old = until === null ? "The old one signs no more." : `The old one signs too until ${formatTime(until)}.`;
      answer(webhook, `The new secret of ${id} is shown this once:\n\n  ${webhook.secret}\n\n${old}`);
    });
  onOne("remove", "remove an endpoint, with its log and its undelivered events").action(async (id) =>
    answer(await (await api()).remove(id), `Removed ${id}.`),
  );
}

function rowOf({ id, url, events, disabled_reason, description }: Webhook) {
  const status = disabled_reason === null ? "enabled" : `disabled (${disabled_reason})`;
  return { webhook: id, url, events: events.join(","), status, description };
}

function outcomeOf(attempt: Attempt | undefined): string {
  return attempt ? (attempt.error ?? `The receiver answered ${attempt.status_code}.`) : "Not tried yet.";
}

async function reportNextAttempt(webhooks: Webhooks, id: string, started: DeliveryWithBody): Promise<void> {
  let delivery = started;
  const isWaiting = () => delivery.status === "pending" && delivery.attempt_count === started.attempt_count;
  for (const until = Date.now() + WAIT_MS; isWaiting() && Date.now() < until; ) {
    await sleep(250);
    delivery = await webhooks.delivery(id, started.id);
  }
  if (delivery.status !== "delivered") process.exitCode = EXIT.incomplete;
  if (output.isJson) return printJson(delivery);
  const last = isWaiting() ? undefined : delivery.attempts.at(-1);
  print(`${delivery.id}: ${delivery.status}. ${outcomeOf(last)}`);
  if (last?.error && last.response) print(last.response);
}

function showDelivery(delivery: DeliveryWithBody): void {
  const { id, status, body, attempts } = delivery;
  const text = listing(attempts, (each) => {
    return { attempt: each.at, took: `${each.duration_ms} ms`, outcome: outcomeOf(each), response: each.response };
  });
  answer(delivery, `${id}: ${status}\n\n${JSON.stringify(JSON.parse(body), null, 2)}\n\n${text}`);
}
