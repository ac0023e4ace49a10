import { z } from "zod";
import {
  Account,
  ChangePassword,
  InvitationPreview,
  InvitationToken,
  Link,
  LocalPath,
  Membership,
  SignIn,
  SignInMethods,
  SignUp,
} from "../../../core/accounts/account.ts";
import { CreateOrg } from "../../../core/accounts/org.ts";
import { closedObject } from "../../../core/encoding/shapes.ts";
import { publicOrigin } from "../../platform/access/origin.ts";
import { json } from "../../platform/http/router.ts";
import { created, Routes } from "../../platform/http/routes.ts";
import { acceptInvitation, previewInvitation } from "./invitations.ts";
import { createSignInLink } from "./links.ts";
import { createOrg } from "./orgs.ts";
import { changePassword } from "./passwords.ts";
import { signInMethods } from "./settings.ts";
import { accountOf, signIn, signOut, signUp, startGitHub } from "./sign-in.ts";

const Next = closedObject({ next: LocalPath.default("/").describe("Where the browser goes once it is signed in.") });
const ByToken = closedObject({ token: InvitationToken });
const Done = z.object({});

export const accountRoutes = new Routes();

accountRoutes.router.openAPIRegistry.registerComponent("securitySchemes", "cookie", {
  type: "apiKey",
  in: "cookie",
  name: "__Secure-assay.session_token",
  description: "Set by signing in. It also stands in for a key, together with the header `Assay-Org: SLUG`.",
});

accountRoutes.get("/auth/methods", "public", {
  id: "getSignInMethods",
  summary: "Say whether sign-up is open, and whether GitHub sign-in and mail are set up",
  reply: SignInMethods,
  handle: ({ env }) => signInMethods(env),
});

accountRoutes.post("/auth/sign-up", "public", {
  id: "signUp",
  summary: "Make an account with a personal org, and sign in",
  body: SignUp,
  reply: created(Account, "Sets the session's cookie"),
  handle: ({ c, body }) => signUp(c, body),
});

accountRoutes.post("/auth/sign-in", "public", {
  id: "signIn",
  summary: "Sign in with a password",
  body: SignIn,
  reply: json(Account, "Sets the session's cookie"),
  handle: ({ c, body }) => signIn(c, body),
});

accountRoutes.post("/auth/github", "public", {
  id: "startGitHubSignIn",
  summary: "Start a sign-in through GitHub",
  body: Next,
  reply: json(Link, "Where to send the browser"),
  handle: async ({ c, body }) => ({ url: await startGitHub(c, body.next) }),
});

accountRoutes.post("/auth/invitation", "public", {
  id: "previewInvitation",
  summary: "Say what an invitation's link is for",
  body: ByToken,
  reply: InvitationPreview,
  handle: ({ env, body }) => previewInvitation(env, body.token),
});

accountRoutes.post("/auth/links", ["admin"], {
  id: "createSignInLink",
  summary: "On a local server, make a link that signs one browser in as the org's owner",
  body: Next,
  reply: created(Link),
  handle: ({ c, caller, env, body }) => createSignInLink(caller, publicOrigin(env, c.req.raw), body.next),
});

accountRoutes.post("/auth/sign-out", "account", {
  id: "signOut",
  summary: "End this browser's session",
  reply: Done,
  handle: ({ c }) => signOut(c).then(() => ({})),
});

accountRoutes.get("/account", "account", {
  id: "getAccount",
  summary: "Get the signed-in user, and their orgs",
  reply: Account,
  handle: ({ c, env }) => accountOf(env, c.var.user),
});

accountRoutes.post("/account/password", "account", {
  id: "changePassword",
  summary: "Change the password. Other browsers and the keys of `assay login` end",
  body: ChangePassword,
  reply: Done,
  handle: ({ c, body }) => changePassword(c, body).then(() => ({})),
});

accountRoutes.post("/account/orgs", "account", {
  id: "createOrg",
  summary: "Make an org, and be its owner",
  body: CreateOrg,
  reply: created(Membership),
  handle: ({ c, env, body }) => createOrg(env, c.var.user, body),
});

accountRoutes.post("/account/invitations", "account", {
  id: "acceptInvitation",
  summary: "Accept an invitation",
  body: ByToken,
  reply: Membership,
  handle: ({ c, env, body }) => acceptInvitation(env, c.var.user, body.token),
});
