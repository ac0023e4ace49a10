import type { Context } from "hono";
import { Problem } from "../../../core/problems.ts";
import { answerOnce, earlierAnswer, MAX_RECEIPT_MS } from "../../platform/idempotency/receipt.ts";
import type { View } from "./layout.tsx";
import { type Console, render, sendPage } from "./render.tsx";

export const SHOWN_FOR = `${MAX_RECEIPT_MS / 60_000} minutes`;

// The address alone opens nothing.
const keyOf = (c: Context<Console>, id: string) => `shown/${c.var.org.id}/${c.var.actor.id}/${id}`;

/** Keeps a view that can be drawn only now, such as a new key's, so that it can be reloaded. Gives its path in the org. */
export async function keepShown(c: Context<Console>, view: View): Promise<string> {
  const id = crypto.randomUUID();
  await answerOnce(c.env, keyOf(c, id), async () => (await render(c, view)).text());
  return `/shown/${id}`;
}

export async function shownPage(c: Context<Console>): Promise<Response> {
  const page = await earlierAnswer(c.env, keyOf(c, c.req.param("id") ?? ""));
  if (page) return sendPage(c, page);
  const detail = `This page was kept for ${SHOWN_FOR}, and only for whoever asked for it. If you did not copy what it showed, make another.`;
  throw new Problem("gone", detail);
}
