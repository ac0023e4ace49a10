import type { Context } from "hono";
import { setCookie } from "hono/cookie";
import { LocalPath } from "../../../core/accounts/account.ts";
import { LIMITS } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import { requireSameOrigin } from "../../platform/access/origin.ts";
import { outcomeOf, toProblem, unwrap } from "../../platform/http/problems.ts";
import { discardBody } from "../../platform/http/router.ts";
import { answerOnce } from "../../platform/idempotency/receipt.ts";
import { Input } from "./input.ts";
import { type Console, renderProblem } from "./render.tsx";
import type { Receive } from "./uploads.ts";

/**
 * Reads a form that one of our own pages sent, and does `work` once however often it is sent. `work` answers with a
 * redirect, so that a reload sends nothing. If it refuses, the form's page is drawn again with the reason.
 */
export async function submit(
  c: Context<Console>,
  work: (input: Input, from: string | undefined) => Promise<Response>,
  {
    maxBodyBytes = LIMITS.jsonBodyBytes,
    guard,
    receive,
  }: { maxBodyBytes?: number; guard?: () => Promise<void>; receive?: Receive } = {},
): Promise<Response> {
  const request = c.req.raw;
  try {
    requireSameOrigin(c.env, request);
    // The API lets a program pass that names no origin. Only a browser sends a form, and it always names one.
    if (!request.headers.has("origin")) throw new Problem("forbidden", "A form must come from a page of this server.");
    const admission = await outcomeOf(async () => guard?.());
    const referrer = URL.parse(request.headers.get("referer") ?? "");
    let [data, from] = [new FormData(), LocalPath.safeParse(referrer && referrer.pathname + referrer.search).data];
    try {
      // One who is not let in is still read: to get their text back, or the answer to the click that made them leave.
      const most = "problem" in admission ? Math.min(maxBodyBytes, LIMITS.jsonBodyBytes) : maxBodyBytes;
      const input = await Input.read(request, most, "problem" in admission ? undefined : receive).catch(
        (error: unknown) => {
          unwrap(admission);
          throw error;
        },
      );
      [data, from] = [input.data, LocalPath.safeParse(input.data.get("_page")).data];
      return await respondOnce(c, input, () => {
        unwrap(admission);
        return work(input, from);
      });
    } catch (error) {
      const { pathname, search } = new URL(request.url);
      const refusal = { action: pathname + search, problem: toProblem(error, c.var.requestId), input: data };
      const page = from ? await c.var.redraw(from, refusal) : undefined;
      if (page && !page.headers.has("location")) return page;
      c.set("refusal", refusal);
      return await renderProblem(c, refusal.problem);
    }
  } finally {
    await discardBody(request);
  }
}

/** A repeat gets the first response with its cookies, since the browser has dropped that one. */
async function respondOnce(c: Context<Console>, input: Input, work: () => Promise<Response>): Promise<Response> {
  const answer = answerOnce(c.env, input.key, async () => {
    const response = await work();
    return JSON.stringify([await response.text(), { status: response.status, headers: [...response.headers] }]);
  });
  // A second click hangs up on the first request, which must not stop halfway.
  c.executionCtx.waitUntil(answer.catch(() => {}));
  c.res = new Response(...(JSON.parse(await answer) as [string, ResponseInit]));
  // By this, drafts.js knows that it need keep the form's text no longer.
  setCookie(c, "assay-sent", (input.all("once")[0] ?? "").slice(0, 36), { path: "/", sameSite: "Strict", maxAge: 60 });
  return c.res;
}
