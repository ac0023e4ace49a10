import { z } from "zod";
import {
  Account,
  AskForLink,
  Email,
  LinkToken,
  NewLink,
  NextPath,
  PasswordLinkPreview,
  SetPassword,
} from "../../../core/accounts/account.ts";
import { closedObject } from "../../../core/encoding/shapes.ts";
import { json } from "../../platform/http/router.ts";
import { created, Routes } from "../../platform/http/routes.ts";
import { findLink } from "./address-links.ts";
import { createResetLink, mailResetLink, mailSignUpLink, previewPasswordLink, setPassword } from "./password-links.ts";
import { mailVerification, verifyAddress } from "./verification.ts";

const ByToken = closedObject({ token: LinkToken });
const Done = z.object({});
const ACCEPTED = {
  ...json(Done, "The same for every address, whether or not it has an account"),
  status: 202,
} as const;

export const linkRoutes = new Routes();

linkRoutes.post("/auth/reset-mail", "public", {
  id: "mailResetLink",
  summary: "Mail a link that sets a new password, if the address has an account",
  body: AskForLink,
  reply: ACCEPTED,
  handle: ({ c, body }) => mailResetLink(c, body).then(() => ({})),
});

linkRoutes.post("/auth/sign-up-mail", "public", {
  id: "mailSignUpLink",
  summary: "Where sign-up is by mail, mail a link that makes an account",
  body: AskForLink,
  reply: ACCEPTED,
  handle: ({ c, body }) => mailSignUpLink(c, body).then(() => ({})),
});

linkRoutes.post("/auth/password-link", "public", {
  id: "previewPasswordLink",
  summary: "Say whose password a link sets. This does not use it up",
  body: ByToken,
  reply: PasswordLinkPreview,
  handle: ({ env, body }) => previewPasswordLink(env, body.token),
});

linkRoutes.post("/auth/password", "public", {
  id: "setPassword",
  summary: "Choose a password by a link, and sign in. Other browsers and the keys of `assay login` end",
  body: SetPassword,
  reply: json(Account, "Sets the session's cookie"),
  handle: ({ c, body }) => setPassword(c, body),
});

linkRoutes.post("/auth/verification-link", "public", {
  id: "previewVerificationLink",
  summary: "Say which address a link verifies. This does not use it up",
  body: ByToken,
  reply: z.object({ email: z.string() }),
  handle: async ({ env, body }) => ({ email: (await findLink(env, "verify", body.token)).email }),
});

linkRoutes.post("/account/verification-mail", "account", {
  id: "mailVerificationLink",
  summary: "Mail a link that verifies the signed-in user's address",
  body: closedObject({ next: NextPath }),
  reply: Done,
  handle: ({ c, body }) => mailVerification(c, c.var.user, body.next).then(() => ({})),
});

linkRoutes.post("/account/verification", "account", {
  id: "verifyAddress",
  summary: "Verify the signed-in user's address by a mailed link",
  body: ByToken,
  reply: Done,
  handle: ({ c, body }) => verifyAddress(c, c.var.user, body.token).then(() => ({})),
});

linkRoutes.post("/operator/reset-links", "operator", {
  id: "createResetLink",
  summary: "Make a link that sets an account's password, to hand on without mail",
  body: closedObject({ email: Email }),
  reply: created(NewLink),
  handle: ({ c, body }) => createResetLink(c, body.email),
});
