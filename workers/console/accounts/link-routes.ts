import { Hono } from "hono";
import { AskForLink, SetPassword } from "../../../core/accounts/account.ts";
import { Problem } from "../../../core/problems.ts";
import { findLink } from "../../features/accounts/address-links.ts";
import { userOf } from "../../features/accounts/auth.ts";
import {
  mailResetLink,
  mailSignUpLink,
  previewPasswordLink,
  setPassword,
} from "../../features/accounts/password-links.ts";
import { mailVerification, verifyAddress } from "../../features/accounts/verification.ts";
import { requireUser } from "../../platform/access/member.ts";
import { parse } from "../page/input.ts";
import type { PageContext } from "../page/pages.ts";
import { type Console, leaveNotice, render } from "../page/render.tsx";
import { actionsOn, door, nextOf, PASSWORD_CHANGED } from "./door.ts";
import { forgotView, goneView, passwordView, verifyView } from "./link-views.tsx";
import { withNext } from "./parts.tsx";

/** The pages that ask for a mailed link, and those that it opens. Only a form uses a link up. */
export const linkPages = new Hono<Console>();
const action = actionsOn(linkPages);

linkPages.get("/forgot-password", (c) => door(c, forgotView));

/** Shows a link that has ended with the way to a new one, which is the page `again`. */
const orGone = (c: PageContext, again: string) => (error: unknown) => {
  if (error instanceof Problem && error.code === "gone") return render(c, goneView(error.message, again), 410);
  throw error;
};

linkPages.get("/password/:token", (c) =>
  previewPasswordLink(c.env, c.req.param("token")).then(
    (link) => render(c, passwordView(link, c.req.path)),
    orGone(c, "/forgot-password"),
  ),
);

linkPages.get("/verify/:token", (c) =>
  findLink(c.env, "verify", c.req.param("token")).then(
    async ({ email }) => {
      const user = await userOf(c.env, c.req.raw);
      return user ? render(c, verifyView(email, user, c.req.path)) : c.redirect(withNext("/sign-in", c.req.path), 303);
    },
    orGone(c, "/account"),
  ),
);

action("/sign-up/mail", async (c, { values }) => {
  const request = parse(AskForLink, { ...values, next: nextOf(c) });
  await mailSignUpLink(c, request);
  leaveNotice(c, `A link is on its way to ${request.email}. Open it to go on.`);
  return withNext("/sign-up", request.next);
});

action("/forgot-password", async (c, { values }) => {
  const request = parse(AskForLink, { ...values, next: nextOf(c) });
  await mailResetLink(c, request);
  leaveNotice(c, `If ${request.email} has an account, a link is on its way.`);
  return withNext("/forgot-password", request.next);
});

action("/password/:token", async (c, { values }) => {
  const request = parse(SetPassword, { ...values, token: c.req.param("token") });
  const { has_account, next } = await previewPasswordLink(c.env, request.token);
  await setPassword(c, request);
  leaveNotice(c, has_account ? PASSWORD_CHANGED : "Your account is made.");
  return next;
});

action("/account/verification", async (c) => {
  const user = await requireUser(c.env, c.req.raw);
  await mailVerification(c, user, nextOf(c));
  leaveNotice(c, `A link is on its way to ${user.email}.`);
  return nextOf(c);
});

action("/verify/:token", async (c) => {
  const next = await verifyAddress(c, await requireUser(c.env, c.req.raw), c.req.param("token") ?? "");
  leaveNotice(c, "Your address is verified.");
  return next;
});
