import { Hono } from "hono";
import { ChangePassword, SignIn, SignUp } from "../../../core/accounts/account.ts";
import { CreateOrg } from "../../../core/accounts/org.ts";
import { userOf } from "../../features/accounts/auth.ts";
import { acceptInvitation, mustVerifyToJoin, previewInvitation } from "../../features/accounts/invitations.ts";
import { createOrg, orgsOf } from "../../features/accounts/orgs.ts";
import { changePassword } from "../../features/accounts/passwords.ts";
import { accountOf, signIn, signOut, signUp, startGitHub } from "../../features/accounts/sign-in.ts";
import { mayVerify } from "../../features/accounts/verification.ts";
import { requireUser } from "../../platform/access/member.ts";
import { parse } from "../page/input.ts";
import { type Console, leaveNotice, render } from "../page/render.tsx";
import { actionsOn, door, nextOf, PASSWORD_CHANGED } from "./door.ts";
import { linkPages } from "./link-routes.ts";
import { accountView, invitationView, signInView, signUpView } from "./views.tsx";

/** The pages outside any org. */
export const accountPages = new Hono<Console>();

const action = actionsOn(accountPages);

for (const path of ["/", "/app"]) {
  accountPages.get(path, async (c) => {
    const user = await userOf(c.env, c.req.raw);
    if (!user) return c.redirect("/sign-in", 303);
    const [org] = await orgsOf(c.env, user.id);
    return c.redirect(org ? `/app/${org.slug}` : "/account", 303);
  });
}

accountPages.get("/sign-in", async (c) =>
  (await userOf(c.env, c.req.raw)) && !c.var.refusal ? c.redirect(nextOf(c), 303) : door(c, signInView),
);
accountPages.get("/sign-up", (c) => door(c, signUpView));
accountPages.get("/account", async (c) => {
  const user = await requireUser(c.env, c.req.raw);
  return render(c, accountView(await accountOf(c.env, user), await mayVerify(c.env, user)));
});

accountPages.get("/invite/:token", async (c) => {
  const [invitation, user] = await Promise.all([
    previewInvitation(c.env, c.req.param("token")),
    userOf(c.env, c.req.raw),
  ]);
  const guest = user && { ...user, mustVerify: await mustVerifyToJoin(c.env, user) };
  return door(c, (door) => invitationView(invitation, guest, door), c.req.path);
});

action("/sign-in", async (c, { values }) => {
  await signIn(c, parse(SignIn, values));
  return nextOf(c);
});

action("/sign-in/github", (c) => startGitHub(c, nextOf(c)));

action("/sign-up", async (c, { values }) => {
  await signUp(c, parse(SignUp, values));
  return nextOf(c);
});

action("/sign-out", async (c) => {
  await signOut(c);
  return nextOf(c);
});

action("/invite/:token", async (c, { values }) => {
  const [invitation, user] = [c.req.param("token") ?? "", await userOf(c.env, c.req.raw)];
  const { email, org } = await previewInvitation(c.env, invitation);
  if (user) await acceptInvitation(c.env, user, invitation);
  else await signUp(c, parse(SignUp, { ...values, email, invitation }));
  leaveNotice(c, `You have joined ${org.name}.`);
  return `/app/${org.slug}`;
});

action("/account/orgs", async (c, { values }) => {
  const { slug } = await createOrg(c.env, await requireUser(c.env, c.req.raw), parse(CreateOrg, values));
  return `/app/${slug}`;
});

action("/account/password", async (c, { values }) => {
  await changePassword(c, parse(ChangePassword, values));
  leaveNotice(c, PASSWORD_CHANGED);
  return "/account";
});

accountPages.route("/", linkPages);
