import { waitUntil } from "cloudflare:workers";
import type { Context } from "hono";
import type { User } from "../../../core/accounts/account.ts";
import { requireSameOrigin } from "../../platform/access/origin.ts";
import type { Env } from "../../platform/env.ts";
import { logError } from "../../platform/log.ts";
import { countAttempt } from "./attempts.ts";
import { authFor } from "./auth.ts";
import type { Auth } from "./better-auth.ts";

/** A request whose reply gets the cookies, in the API or in the console. */
export type Visit = Pick<Context, "header"> & { env: Env; req: { raw: Request }; var: { requestId: string } };

/** Puts better-auth's cookies on the reply, and gives its answer. */
export function keepCookies<Value>(c: Visit, { headers, response }: { headers: Headers; response: Value }): Value {
  for (const cookie of headers.getSetCookie()) c.header("set-cookie", cookie, { append: true });
  c.header("cache-control", "no-store");
  return response;
}

export const sentBy = (c: Visit) => ({ headers: c.req.raw.headers, returnHeaders: true }) as const;

/** Counts an attempt to get into an account. */
export async function attempt({ env, req }: Visit, email?: string): Promise<Auth> {
  requireSameOrigin(env, req.raw);
  await countAttempt(env, req.raw, email);
  return authFor(env, req.raw);
}

/** For a user who has been identified. */
export async function startSession(c: Visit, { id }: Pick<User, "id">): Promise<void> {
  const { api } = await authFor(c.env, c.req.raw);
  keepCookies(c, await api.startSession({ body: { userId: id }, ...sentBy(c) }));
}

/** Neither the reply nor the time that it takes then depends on whether there was mail to send. */
export function mailAfterReply(c: Visit, send: () => Promise<void>): void {
  const request_id = c.var.requestId;
  waitUntil(send().catch((error: unknown) => logError("A mail was not sent.", error, { request_id })));
}
