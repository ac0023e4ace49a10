import { differingFields } from "../../../core/assignments/compare.ts";
import { Problem } from "../../../core/problems.ts";
import { isRefusal } from "../http/problems.ts";
import { BaseObject } from "../objects/base.ts";
import { Serial } from "../objects/serial.ts";
import { Org } from "../org.ts";
import { type Entry, keyConflict, requestKindOf } from "./kinds.ts";

declare module "../env.ts" {
  interface Env {
    ASSIGNMENTS: DurableObjectNamespace<Assignment>;
  }
}

/** A request that has not ended by then may have been cut off. */
const FINISH_AFTER_MS = 5000;

// An entry that an earlier release stored with no kind is an evaluation's.
const kindOf = (name = "evaluation") => requestKindOf(name);

/** One idempotency key of one org: new, replay or conflict. It records each step, so a half-done request is finished. */
export class Assignment extends BaseObject {
  readonly #requests = new Serial();

  submit(asked: Omit<Entry, "draft">) {
    return this.#requests.run(() => this.#accept(asked));
  }

  /** Null until a request has been accepted. */
  read(): unknown {
    return this.#entry ? this.#answer(this.#entry) : null;
  }

  protected dueAt(now: number): number {
    return this.ctx.storage.kv.get("isSettled") ? Infinity : now + FINISH_AFTER_MS;
  }

  protected tick(): Promise<void> {
    return this.#requests.run(async () => {
      if (!this.ctx.storage.kv.get("isSettled")) await this.#finish();
    });
  }

  get #entry(): Entry | undefined {
    return this.ctx.storage.kv.get<Entry>("entry");
  }

  #answer(entry: Entry): unknown {
    return kindOf(entry.kind).answer(entry, (step) => this.ctx.storage.kv.get<string>(`done:${step}`) ?? null);
  }

  async #accept(asked: Omit<Entry, "draft">) {
    const [kind, earlier] = [kindOf(asked.kind), this.#entry];
    const fields = earlier ? differingFields(earlier.request, asked.request) : [];
    if (fields.length > 0) throw kind.conflict?.(fields, asked.request) ?? keyConflict(fields);
    // A refused request records nothing, and leaves the key free for a corrected one.
    const draft = earlier?.draft ?? (await kind.draft(new Org(this.env, asked.orgId), asked.request));
    const entry = { ...asked, draft };
    const isReplay = earlier !== undefined && (earlier.withTask === true || !asked.withTask);
    if (!isReplay) {
      this.ctx.storage.kv.put<Entry>("entry", entry);
      this.ctx.storage.kv.delete("isSettled");
      this.schedule();
    }
    await this.#finish(asked.withTask ?? false);
    return { answer: this.#answer(entry), isReplay };
  }

  /** A request for the session alone leaves a pending task to the alarm, so that it gets its answer either way. */
  async #finish(withTask = this.#entry?.withTask): Promise<void> {
    const entry = this.#entry;
    if (!entry) return;
    try {
      for (const [name, run] of kindOf(entry.kind).steps(new Org(this.env, entry.orgId), { ...entry, withTask })) {
        if (!this.ctx.storage.kv.get(`done:${name}`)) this.ctx.storage.kv.put(`done:${name}`, (await run()) ?? true);
      }
    } catch (error) {
      // Whoever was told no must not find the work started later. Only a replay tries again.
      if (isRefusal(error)) this.ctx.storage.kv.put("isSettled", true);
      // A quota refuses before anything is made, so the key is as free as after a refused draft.
      const hasBegun = [...this.ctx.storage.kv.list({ prefix: "done:", limit: 1 })].length > 0;
      if (error instanceof Problem && error.code === "quota_exceeded" && !hasBegun) this.ctx.storage.kv.delete("entry");
      throw error;
    }
    if (withTask || !entry.withTask) this.ctx.storage.kv.put("isSettled", true);
  }
}
