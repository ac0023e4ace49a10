import { type Context, Hono } from "hono";
import { Problem } from "../../../core/problems.ts";
import { noteViewer } from "../../features/accounts/viewers.ts";
import { audit } from "../../platform/access/audit.ts";
import { type Access, type Caller, requireAccess } from "../../platform/access/authenticate.ts";
import { memberOf } from "../../platform/access/member.ts";
import { throttle } from "../../platform/access/quotas.ts";
import type { Input } from "./input.ts";
import type { View } from "./layout.tsx";
import { type Console, leaveNotice, render } from "./render.tsx";
import { keepShown } from "./shown.ts";
import { submit } from "./submit.ts";
import type { Receive } from "./uploads.ts";

type Awaitable<Value> = Value | Promise<Value>;
/** `c.var` is the `Caller`, as in an API route. */
export type PageContext<Path extends string = string> = Context<Console, Path>;

/** Where to go next, within the org and by default back. Or a view that is kept for some minutes, as for a new secret. */
export type Done = ({ to?: string; notice?: string } | { view: View }) & {
  /** For the audit log. By default the path's first parameter. */
  target?: string;
  /** For the audit log. Never a secret. */
  details?: Record<string, string>;
};

/** Pages and actions under /app/{org}. Each states who may use it, and is counted and audited as an API route is. */
export class Pages {
  readonly router = new Hono<Console>();

  page<Path extends string>(
    access: readonly Access[],
    path: Path,
    draw: (c: PageContext<Path>) => Awaitable<View | Response>,
  ): void {
    this.router.get(`/app/:org${path}`, async (c: PageContext) => {
      await admit(c, access);
      const view = await draw(c as PageContext<Path>);
      return view instanceof Response ? view : render(c, view);
    });
  }

  /** `action` is the `id` of the API route that does the same, or false where that is not audited. */
  action<Path extends string>(
    access: readonly Access[],
    path: Path,
    action: string | false,
    act: (c: PageContext<Path>, input: Input) => Awaitable<Done>,
    maxBodyBytes?: number,
    receiver?: (c: PageContext) => Receive,
  ): void {
    this.router.post(`/app/:org${path}`, async (c: PageContext) => {
      const work = async (input: Input, from: string | undefined) => {
        const done = await act(c as PageContext<Path>, input);
        const { org: _, ...parameters }: Record<string, string> = c.req.param();
        const target = done.target ?? Object.values(parameters)[0];
        const details = { ...parameters, ...done.details };
        if (action) await audit(c.var, { action, target, details, requestId: c.var.requestId });
        if ("view" in done) return c.redirect(c.var.base + (await keepShown(c, done.view)), 303);
        if (done.notice) leaveNotice(c, done.notice);
        return c.redirect(done.to === undefined && from ? from : `${c.var.base}${done.to ?? ""}`, 303);
      };
      return submit(c, work, { maxBodyBytes, guard: () => admit(c, access), receive: receiver?.(c) });
    });
  }
}

async function admit(c: PageContext, access: readonly Access[]): Promise<void> {
  const slug = c.req.param("org") ?? "";
  const caller = await memberOf(c.env, c.req.raw, slug).catch((error: unknown) => {
    const isStranger = error instanceof Problem && error.code === "not_found";
    throw isStranger
      ? new Problem("not_found", `You are in no org "${slug}". Ask one of its admins for an invitation.`)
      : error;
  });
  for (const [name, value] of Object.entries(caller)) c.set(name as keyof Caller, value);
  c.set("base", `/app/${slug}`);
  requireAccess(caller, access);
  await throttle(caller);
  noteViewer(caller.org);
}
