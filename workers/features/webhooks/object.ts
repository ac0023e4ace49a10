import { eq } from "drizzle-orm";
import { type DeliveryQuery, WEBHOOK_LIMITS } from "../../../core/webhooks/webhook.ts";
import { logError } from "../../platform/log.ts";
import { BaseObject } from "../../platform/objects/base.ts";
import { Org } from "../../platform/org.ts";
import { DeliveryLog, type Entry } from "./log.ts";
import type { Message } from "./message.ts";
import { nextAttemptAt } from "./retry.ts";
import { send } from "./send.ts";
import { retrySchedule } from "./settings.ts";
import { type WebhookRow, webhooks } from "./tables.ts";

interface Owner {
  orgId: string;
  id: string;
}

/** An alarm may make only so many calls and run only so long. It then hands over to the next. */
const ALARM = { attempts: 100, ms: 5 * 60_000 };

/** Sends and retries one endpoint's events, so that a slow receiver delays nothing else. */
export class Delivery extends BaseObject {
  #opened: DeliveryLog | undefined;

  add(owner: Owner, messages: Message[]): void {
    this.transact((now) => {
      this.ctx.storage.kv.put("owner", owner);
      for (const message of messages) this.#log.add(message, now);
    });
  }

  redeliver(id: string) {
    this.transact((now) => this.#log.sendAgain(id, now));
    return this.#log.find(id);
  }

  redeliverAll(): number {
    return this.transact((now) => this.#log.sendUndelivered(now));
  }

  hasUndelivered(): boolean {
    return this.#log.hasUndelivered();
  }

  failPending(): void {
    this.#log.failPending();
  }

  find(id: string) {
    return this.#log.find(id);
  }

  list(query: DeliveryQuery) {
    return this.#log.list(query);
  }

  hasPending(): boolean {
    return this.#log.nextDue() !== null;
  }

  async erase(): Promise<void> {
    await this.ctx.blockConcurrencyWhile(async () => {
      await this.eraseStorage();
      this.#opened = undefined;
    });
  }

  protected dueAt(): number {
    return this.#owner ? (this.#log.nextDue() ?? this.#log.nextPrune() ?? Infinity) : Infinity;
  }

  protected async tick(): Promise<void> {
    this.#log.prune(Date.now());
    if (this.#owner) await this.#sendDue(this.#owner);
    if (!this.#owner) await this.erase();
  }

  get #owner(): Owner | undefined {
    return this.ctx.storage.kv.get<Owner>("owner");
  }

  get #log(): DeliveryLog {
    this.#opened ??= new DeliveryLog(this.ctx.storage.sql);
    return this.#opened;
  }

  /** Keeps several attempts under way, and starts the next as soon as there is room, so one that hangs holds up no other. */
  async #sendDue(owner: Owner): Promise<void> {
    const org = new Org(this.env, owner.orgId);
    const sending = new Map<string, Promise<void>>();
    const next = () =>
      this.#log
        .due(Date.now(), WEBHOOK_LIMITS.atOnce)
        .filter(({ id }) => !sending.has(id))
        .slice(0, WEBHOOK_LIMITS.atOnce - sending.size);
    try {
      for (let started = 0, until = Date.now() + ALARM.ms; started < ALARM.attempts && Date.now() < until; ) {
        if (next().length === 0) {
          if (sending.size === 0) return;
          await this.changed.wait(1000);
          continue;
        }
        // Read afresh, so that a rotation, a new URL or a removal holds from the next attempt on.
        const webhook = await org.select(webhooks, eq(webhooks.id, owner.id)).get();
        if (!webhook) this.ctx.storage.kv.delete("owner");
        if (!webhook || webhook.disabledReason) return this.#log.failPending();
        for (const entry of next()) {
          started++;
          const attempt = this.#attempt(org, webhook, entry).finally(() => {
            sending.delete(entry.id);
            this.changed.notify();
          });
          sending.set(
            entry.id,
            attempt.catch((error: unknown) => logError("An attempt was not recorded.", error)),
          );
        }
      }
    } finally {
      await Promise.all(sending.values());
    }
  }

  /** Nothing is written before the answer, so an attempt that a crash cuts off is simply still due. */
  async #attempt(org: Org, webhook: WebhookRow, entry: Entry): Promise<void> {
    const { attempt, retryAfter } = await send(org, webhook, entry);
    const isGone = attempt.status_code === 410;
    if (isGone)
      await org.update(
        webhooks,
        { disabledReason: "gone" },
        eq(webhooks.id, webhook.id),
        eq(webhooks.url, webhook.url),
      );
    const isRetried = attempt.error !== null && !isGone && entry.type !== "webhook.test";
    const failure = { failures: entry.failures, retryAfter, now: Date.now(), chance: Math.random() };
    this.#log.record(entry, attempt, isRetried ? nextAttemptAt(retrySchedule(this.env), failure) : null);
    if (isGone) this.#log.failPending();
  }
}
