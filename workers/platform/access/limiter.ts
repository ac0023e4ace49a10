import { DurableObject } from "cloudflare:workers";
import { type Bucket, type Grant, type Rate, takeTokens } from "../../../core/accounts/quotas.ts";
import type { Env } from "../env.ts";

declare module "../env.ts" {
  interface Env {
    LIMITERS: DurableObjectNamespace<Limiter>;
  }
}

/** A start that has been in line for this long has died on its way. */
const IN_LINE_MS = 60_000;

type Line = { ticket: string; id: string; until: number }[];

/** One token bucket, or one line of things that are being started. */
export class Limiter extends DurableObject<Env> {
  take(rate: Rate, least: number, most = least): Grant {
    const { kv } = this.ctx.storage;
    const { bucket, grant } = takeTokens(kv.get<Bucket>("bucket"), rate, { least, most }, Date.now());
    if ("granted" in grant) {
      kv.put("bucket", bucket);
      void this.ctx.storage.setAlarm(bucket.at + rate.perMs);
    }
    return grant;
  }

  giveBack(tokens: number): void {
    const { kv } = this.ctx.storage;
    const bucket = kv.get<Bucket>("bucket");
    if (bucket) kv.put("bucket", { ...bucket, level: bucket.level + tokens });
  }

  /** Returns the ids of those that were in line before it. */
  join(ticket: string, id: string): string[] {
    const [before, until] = [this.#line, Date.now() + IN_LINE_MS];
    this.ctx.storage.kv.put<Line>("line", [...before, { ticket, id, until }]);
    void this.ctx.storage.setAlarm(until);
    return before.map((each) => each.id);
  }

  leave(ticket: string): void {
    this.ctx.storage.kv.put<Line>(
      "line",
      this.#line.filter((each) => each.ticket !== ticket),
    );
  }

  get #line(): Line {
    return (this.ctx.storage.kv.get<Line>("line") ?? []).filter(({ until }) => until > Date.now());
  }

  /** The bucket is full again, or the line is empty, which is the same as having none. */
  override async alarm(): Promise<void> {
    await this.ctx.storage.deleteAll();
  }
}
