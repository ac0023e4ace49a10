import type { Setup } from "../../../core/environments/setup.ts";
import type { RunnerEvent } from "../../../core/sessions/events.ts";
import { type Answer, TurnOrders, type TurnUpdate } from "../../../core/sessions/job.ts";
import { SESSION_LIMITS } from "../../../core/sessions/limits.ts";
import type { Usage } from "../../../core/trials/record.ts";
import type { Connection } from "../../engine/client/connection.ts";
import type { Attempt } from "../../engine/leases/attempt.ts";
import { Channel } from "../../engine/leases/channel.ts";
import { maskSecretsIn } from "./secrets.ts";

/** What a turn says on its channel: numbered events go up, and answers and a cancel come down. */
export class TurnChannel {
  readonly cancelled: AbortSignal;
  /** Aborts when the turn is no longer this attempt's. */
  readonly lost: AbortSignal;
  usage: () => Usage | undefined = () => undefined;
  /** Of the events so far. */
  count = 0;
  readonly #channel: Channel;
  #answers: Answer[] = [];
  /** The events that have not left yet. One batch is on its way at a time, so that pieces of text can be joined. */
  #batch: TurnUpdate["events"] | null = null;
  #stored = Promise.resolve();

  constructor(connection: Connection, attempt: Attempt) {
    const cancel = new AbortController();
    this.#channel = new Channel(connection, attempt, (body) => {
      const { state, answers } = TurnOrders.parse(body);
      if (state === "over") throw new Error("The turn has ended, or is another attempt's.");
      this.#answers = answers;
      if (state === "cancel") cancel.abort();
    });
    this.cancelled = cancel.signal;
    this.lost = this.#channel.lost;
  }

  /** Claims the turn. Until this has been answered, nothing may run. */
  open(): Promise<void> {
    return this.#send({});
  }

  add(body: RunnerEvent, late: boolean): void {
    const last = this.#batch?.at(-1);
    const joins =
      (body.type === "text" || body.type === "thought") && last?.body.type === body.type && last.late === late;
    if (joins && "text" in last.body && last.body.text.length + body.text.length <= SESSION_LIMITS.eventChars)
      last.body = { ...last.body, text: last.body.text + body.text };
    else {
      this.#batchWithRoom().push({ body, late });
      this.count++;
    }
  }

  /** Each report replaces the one before. */
  report(setup: Setup): void {
    const send = async () => this.#send({ setup: await maskSecretsIn(setup) });
    this.#stored = this.#stored.then(send).catch(() => {});
  }

  /** Resolves once every event so far is stored. */
  async flush(): Promise<void> {
    await this.#stored;
    this.lost.throwIfAborted();
  }

  /** Null if `unless` aborts first. */
  async answerTo(requestId: string, unless: AbortSignal): Promise<Answer | null> {
    const find = () => this.#answers.find(({ request_id }) => request_id === requestId) ?? null;
    await this.#channel.until(() => find() !== null, unless);
    const answer = find();
    if (answer) await this.#send({ taken: requestId });
    return answer;
  }

  close(): void {
    this.#channel.close();
  }

  #batchWithRoom(): TurnUpdate["events"] {
    if (this.#batch && this.#batch.length < SESSION_LIMITS.eventsAtOnce) return this.#batch;
    const [first, events]: [number, TurnUpdate["events"]] = [this.count, []];
    this.#batch = events;
    const send = async () => {
      if (this.#batch === events) this.#batch = null;
      return this.#send({ first, events: await maskSecretsIn(events), usage: this.usage() });
    };
    // A message fails only when the channel is lost, which `flush` reports.
    this.#stored = this.#stored.then(send).catch(() => {});
    return events;
  }

  #send(update: Partial<TurnUpdate>): Promise<void> {
    return this.#channel.send(update);
  }
}
