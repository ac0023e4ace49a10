import { DurableObject } from "cloudflare:workers";
import { digestOf } from "../../../core/encoding/digest.ts";
import type { Env } from "../env.ts";
import { type Outcome, outcomeOf, unwrap } from "../http/problems.ts";
import { Serial } from "../objects/serial.ts";
import { seal, unseal } from "../signing/seal.ts";

declare module "../env.ts" {
  interface Env {
    RECEIPTS: DurableObjectNamespace<Receipt>;
  }
}

export const MAX_RECEIPT_MS = 10 * 60_000;

/**
 * The answer to one request, for a short while. An `Assignment` runs the work itself and keeps the request for good.
 * This is for work that only the Worker can do, and whose request or answer may hold a secret.
 */
export class Receipt extends DurableObject<Env> {
  readonly #requests = new Serial();

  /** `work` runs in the caller, so one that dies gives up its place. A refusal is not kept. */
  answer(work: () => Promise<Outcome<string>>): Promise<Outcome<string>> {
    return this.#requests.run(async () => {
      const earlier = this.read();
      if (earlier !== undefined) return { value: earlier };
      const outcome = await work();
      if ("value" in outcome) {
        this.ctx.storage.kv.put("answer", outcome.value);
        await this.ctx.storage.setAlarm(Date.now() + MAX_RECEIPT_MS);
      }
      return outcome;
    });
  }

  read(): string | undefined {
    return this.ctx.storage.kv.get<string>("answer");
  }

  override async alarm(): Promise<void> {
    await this.ctx.storage.deleteAll();
  }
}

// Whoever knows a key gets its answer, so only its digest is stored.
const receiptOf = async (env: Env, key: string) => env.RECEIPTS.getByName(await digestOf(key));
const sealerOf = (env: Env) => ({ env, id: "receipts" });

/** Of all who come with this key, one does `work`, and the others wait and get its answer. */
export async function answerOnce(env: Env, key: string, work: () => Promise<string>): Promise<string> {
  const sealed = () => outcomeOf(async () => seal(sealerOf(env), key, await work()));
  return unseal(sealerOf(env), key, unwrap<string>(await (await receiptOf(env, key)).answer(sealed)));
}

/** Undefined if there was none, or it has been erased. */
export async function earlierAnswer(env: Env, key: string): Promise<string | undefined> {
  const sealed = await (await receiptOf(env, key)).read();
  return sealed && unseal(sealerOf(env), key, sealed);
}
