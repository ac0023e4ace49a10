import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { html, raw } from "hono/html";
import type { Child } from "hono/jsx";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { LocalPath } from "../../../core/accounts/account.ts";
import { clip, printable } from "../../../core/encoding/text.ts";
import { PROBLEMS, type Problem } from "../../../core/problems.ts";
import { orgsOf } from "../../features/accounts/orgs.ts";
import type { Api } from "../../platform/http/router.ts";
import { Notice, Unsent } from "../kit/index.ts";
import { type Refusal, type Visit, VisitContext } from "../kit/visit.ts";
import { Heading, Layout, type View } from "./layout.tsx";

export interface Console {
  Bindings: Api["Bindings"];
  Variables: Api["Variables"] & {
    /** `/app/{org}`, once the visitor is known to be a member. */
    base?: string;
    refusal?: Refusal;
    /** Draws the page at a path again, with a refused form. */
    redraw(path: string, refusal: Refusal): Response | Promise<Response>;
  };
}

const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'";
const NOTICE = "assay-notice";

/** Says what was done, once, on the next page. */
export function leaveNotice(c: Context<Console>, notice: string): void {
  setCookie(c, NOTICE, clip(notice, 300), { path: "/", httpOnly: true, sameSite: "Strict", maxAge: 30 });
}

/** `formsTo` is another origin to which a form may redirect. */
export async function render(c: Context<Console>, view: View & { formsTo?: string }, status = 200): Promise<Response> {
  const { base = "", refusal, actor } = c.var;
  const scopes = base ? c.var.scopes : [];
  const member = base
    ? { id: actor.id, name: actor.name, isLocal: c.env.LOCAL === "true", orgs: await orgsOf(c.env, actor.id) }
    : undefined;
  let ids = 0;
  const visit: Visit = { url: new URL(c.req.url), base, scopes, refusal, newId: () => `field-${ids++}` };
  const draw = async (child: Child) =>
    String(await html`${<VisitContext.Provider value={visit}>{child}</VisitContext.Provider>}`);
  // A refresh in one tab must not take the notice that another is about to show.
  const notice = !c.req.header("assay-refresh") && getCookie(c, NOTICE) && deleteCookie(c, NOTICE, { path: "/" });
  // Drawn first, to learn whether the refused form is still there.
  const [heading, body] = [await draw(<Heading {...view} />), await draw(view.body)];
  const whole = await draw(
    <Layout view={{ ...view, fixed: view.fixed || c.req.method !== "GET" }} member={member}>
      {raw(heading)}
      {notice && (
        <Notice id="notice" tone="good">
          {notice}
        </Notice>
      )}
      {refusal && !refusal.isShown && (
        <div id="refusal" class="stack">
          <Notice tone="bad">{refusal.problem.message}</Notice>
          <Unsent refusal={refusal} />
        </div>
      )}
      {raw(body)}
    </Layout>,
  );
  // JSX escapes markup. This makes terminal escapes and overrides of the text's direction visible, wherever they are.
  const text = printable(whole.replaceAll("\r\n", "\n"));
  return sendPage(c, `<!doctype html>${text}`, refusal ? PROBLEMS[refusal.problem.code].status : status, view.formsTo);
}

export function sendPage(c: Context<Console>, page: string, status = 200, formsTo?: string): Response {
  return c.html(page, status as ContentfulStatusCode, {
    "content-security-policy": formsTo ? `${POLICY} ${formsTo}` : POLICY,
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cross-origin-opener-policy": "same-origin",
  });
}

export function renderProblem(c: Context<Console>, problem: Problem): Promise<Response> {
  const [{ refusal, requestId, base }, { title, status }] = [c.var, PROBLEMS[problem.code]];
  if (problem.retryAfterSec !== undefined) c.header("retry-after", String(problem.retryAfterSec));
  const isSignedOut = problem.code === "unauthorized" && /^\/(app|account)\b/.test(refusal?.action ?? "");
  const signIn = `/sign-in?next=${encodeURIComponent(LocalPath.safeParse(refusal?.input.get("_page")).data ?? "/app")}`;
  if (refusal) refusal.isShown = true;
  const body = (
    <>
      <p class="prose" role={refusal && "alert"}>
        {isSignedOut ? "Your sign-in has ended, so nothing was done." : problem.message}
      </p>
      {status >= 500 && (
        <p class="muted">
          Request <code>{requestId}</code>
        </p>
      )}
      {refusal && <Unsent refusal={refusal} />}
      <div class="row">
        <a class={isSignedOut ? "button primary" : "button"} href={isSignedOut ? signIn : (base ?? "/")}>
          {isSignedOut ? "Sign in and go back" : "Back to the console"}
        </a>
      </div>
    </>
  );
  const heading = isSignedOut ? "Sign in again" : status === 403 ? "You may not do that" : title;
  return render(c, { title: heading, body, fixed: true }, status);
}
