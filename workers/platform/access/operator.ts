import { Problem } from "../../../core/problems.ts";
import { isOperatorToken } from "../../../core/signing/operator.ts";
import type { Env } from "../env.ts";
import { publicOrigin } from "./origin.ts";

/** For what concerns every org at once. */
export async function requireOperator(env: Env, request: Request): Promise<void> {
  const token = /^Bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1] ?? "";
  for (const origin of new Set([new URL(request.url).origin, publicOrigin(env, request)]))
    if (env.ROOT_SECRET && (await isOperatorToken(token, env.ROOT_SECRET, origin, Date.now()))) return;
  throw new Problem("unauthorized", "Only the server's operator may do this, with a token made from its ROOT_SECRET.");
}
