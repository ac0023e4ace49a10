import { type Page, toPage } from "../../../core/pages.ts";
import {
  type Attempt,
  type Delivery,
  type DeliveryQuery,
  type DeliveryWithBody,
  WEBHOOK_LIMITS,
} from "../../../core/webhooks/webhook.ts";
import type { Message } from "./message.ts";

const SCHEMA = `
  create table if not exists deliveries (
    number integer primary key autoincrement, id text not null unique, type text not null, createdAt integer not null,
    status text not null default 'pending', dueAt integer, failures integer not null default 0,
    round integer not null default 0, attemptCount integer not null default 0, attempts text not null default '[]',
    body text not null
  );
  create index if not exists deliveries_due on deliveries (dueAt) where dueAt is not null;
  create index if not exists deliveries_ended on deliveries (createdAt) where dueAt is null;
`;

const KEPT_MS = WEBHOOK_LIMITS.logDays * 86_400_000;
const SEND_AGAIN = "update deliveries set status = 'pending', dueAt = ?, failures = 0, round = round + 1";
/** A test is of the moment when it was sent, and no receiver waits for it. */
const IS_UNDELIVERED = "status != 'delivered' and type != 'webhook.test'";

export type Entry = Pick<Message, keyof Message> & {
  number: number;
  createdAt: number;
  status: Delivery["status"];
  dueAt: number | null;
  /** In this round of the retry schedule. Each redelivery starts another. */
  failures: number;
  round: number;
  attemptCount: number;
  attempts: string;
};

function toDelivery({ id, type, status, createdAt, dueAt, attemptCount, attempts }: Omit<Entry, "body">): Delivery {
  return {
    id,
    type,
    status,
    created_at: new Date(createdAt).toISOString(),
    next_attempt_at: dueAt === null ? null : new Date(dueAt).toISOString(),
    attempt_count: attemptCount,
    attempts: JSON.parse(attempts) as Attempt[],
  };
}

/** One endpoint's events: those still to send, and the record of the rest. */
export class DeliveryLog {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
    sql.exec(SCHEMA);
  }

  add({ id, type, body }: Message, now: number): void {
    const insert =
      "insert into deliveries (id, type, body, createdAt, dueAt) values (?, ?, ?, ?, ?) on conflict do nothing";
    this.#sql.exec(insert, id, type, body, now, now);
  }

  due(now: number, limit: number): Entry[] {
    const select = "select * from deliveries where dueAt <= ? order by dueAt, number limit ?";
    return this.#sql.exec<Entry>(select, now, limit).toArray();
  }

  nextDue(): number | null {
    return this.#sql
      .exec<{ at: number | null }>("select min(dueAt) as at from deliveries where dueAt is not null")
      .one().at;
  }

  /** When the oldest entry is a day past its time, so that entries are dropped in daily batches. */
  nextPrune(): number | null {
    const select = "select min(createdAt) + ? as at from deliveries where dueAt is null";
    return this.#sql.exec<{ at: number | null }>(select, KEPT_MS + 86_400_000).one().at;
  }

  prune(now: number): void {
    this.#sql.exec("delete from deliveries where dueAt is null and createdAt < ?", now - KEPT_MS);
  }

  /** A redelivery that was asked for while the attempt was under way still stands. */
  record({ number, round, attempts }: Entry, attempt: Attempt, retryAt: number | null): void {
    const latest = [...(JSON.parse(attempts) as Attempt[]), attempt].slice(-WEBHOOK_LIMITS.loggedAttempts);
    const note = "update deliveries set attempts = ?, attemptCount = attemptCount + 1 where number = ?";
    this.#sql.exec(note, JSON.stringify(latest), number);
    const status = attempt.error === null ? "delivered" : retryAt === null ? "failed" : "pending";
    const settle =
      "update deliveries set status = ?, dueAt = ?, failures = failures + 1 where number = ? and round = ?";
    this.#sql.exec(settle, status, retryAt, number, round);
  }

  /** They stay in the log, and can be redelivered. */
  failPending(): void {
    this.#sql.exec("update deliveries set status = 'failed', dueAt = null where dueAt is not null");
  }

  sendAgain(id: string, now: number): void {
    this.#sql.exec(`${SEND_AGAIN} where id = ?`, now, id);
  }

  hasUndelivered(): boolean {
    return this.#sql.exec(`select 1 from deliveries where ${IS_UNDELIVERED} limit 1`).toArray().length > 0;
  }

  sendUndelivered(now: number): number {
    this.#sql.exec(`${SEND_AGAIN} where ${IS_UNDELIVERED}`, now);
    return this.#sql.exec<{ count: number }>("select changes() as count").one().count;
  }

  find(id: string): DeliveryWithBody | null {
    const [entry] = this.#sql.exec<Entry>("select * from deliveries where id = ?", id);
    return entry ? { ...toDelivery(entry), body: entry.body } : null;
  }

  /** Newest first. */
  list({ cursor, limit, status, type }: DeliveryQuery): Page<Delivery> {
    const select = `select number, id, type, createdAt, status, dueAt, attemptCount, attempts from deliveries
      where number < ? and status = coalesce(?, status) and type = coalesce(?, type) order by number desc limit ?`;
    const before = Number(cursor ?? Number.MAX_SAFE_INTEGER);
    const entries = this.#sql.exec<Omit<Entry, "body">>(select, before, status ?? null, type ?? null, limit + 1);
    const page = toPage(entries.toArray(), limit, ({ number }) => String(number));
    return { ...page, items: page.items.map(toDelivery) };
  }
}
