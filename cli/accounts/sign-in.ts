import { z } from "zod";
import { InvitationPreview, Membership, PasswordLinkPreview, SignInMethods } from "../../core/accounts/account.ts";
import { badInput } from "../terminal/exit.ts";
import { note } from "../terminal/print.ts";
import { readSecret } from "../terminal/secret.ts";
import { type Days, daysOf } from "./options.ts";
import { askEmail, askNewPassword } from "./prompts.ts";
import { SignedIn, type Visitor } from "./visitor.ts";

interface PasswordOptions {
  email?: string;
  signUp?: boolean;
  name?: string;
  org?: string;
  createOrg?: string;
  expires: Days;
}

/** The token of a link, under the first part of its path. */
export type Link = Partial<Record<"invite" | "password" | "verify", string>>;

export function linkIn(path: string): Link {
  const [, kind, token] = /^\/(invite|password|verify)\/([^/]+)$/.exec(path) ?? [];
  return kind ? { [kind]: token } : {};
}

/** `invitation` is one that is still to be accepted. */
type Entry = SignedIn & { invitation?: string };

/** The account is not made until its owner has used the link. */
export interface Mailed {
  mailed_to: string;
}

async function byPasswordLink(visitor: Visitor, token: string, { name }: PasswordOptions): Promise<Entry> {
  const { email, next, has_account } = await visitor.post(PasswordLinkPreview, "/auth/password-link", { token });
  const account = await visitor.post(SignedIn, "/auth/password", {
    token,
    password: await askNewPassword(email),
    name,
  });
  note(
    has_account
      ? "The password is set. Every browser is signed out, and earlier logins have ended."
      : "The account is made.",
  );
  return { ...account, invitation: linkIn(next).invite };
}

async function byVerificationLink(visitor: Visitor, token: string): Promise<Entry> {
  const { email } = await visitor.post(z.object({ email: z.string() }), "/auth/verification-link", { token });
  const account = await visitor.signIn(email, await readSecret(`Password for ${email}`));
  await visitor.send("/account/verification", { token });
  note(`${email} is verified.`);
  return account;
}

async function byAddress(
  visitor: Visitor,
  invitation: string | undefined,
  options: PasswordOptions,
): Promise<Entry | Mailed> {
  const invited = invitation && (await visitor.post(InvitationPreview, "/auth/invitation", { token: invitation }));
  const { sign_up_by_mail } = await visitor.connection.json(SignInMethods.partial(), "/auth/methods");
  const email =
    options.email ??
    (invited
      ? invited.email
      : await askEmail("Give --email and pipe the password in, or give --with-key and pipe a key in."));
  if (!(options.signUp ?? (invited && !invited.has_account))) {
    if (invited && sign_up_by_mail) note(`If ${email} has no account yet, add --sign-up.`);
    return { ...(await visitor.signIn(email, await readSecret("Password"))), invitation };
  }
  if (!sign_up_by_mail)
    return visitor.post(SignedIn, "/auth/sign-up", {
      email,
      password: await askNewPassword(email),
      name: options.name,
      invitation,
    });
  await visitor.send("/auth/sign-up-mail", { email, next: invitation && `/invite/${invitation}` });
  return { mailed_to: email };
}

function chooseOrg(orgs: Membership[], wanted: string | undefined): Membership {
  const org = orgs.find(({ slug }) => wanted === undefined || slug === wanted);
  const slugs = orgs.map(({ slug }) => slug).join(", ");
  if (!org)
    throw badInput(
      slugs ? `--org: you are not in "${wanted}", but in: ${slugs}.` : "You are in no org. Add --create-org.",
    );
  if (wanted === undefined && orgs.length > 1) note(`Your orgs are: ${slugs}. Choose another with --org.`);
  return org;
}

/** Signs in just long enough to make a key. The password is never stored. */
export async function keyByPassword(visitor: Visitor, link: Link, options: PasswordOptions): Promise<string | Mailed> {
  const entry = await (link.password
    ? byPasswordLink(visitor, link.password, options)
    : link.verify
      ? byVerificationLink(visitor, link.verify)
      : byAddress(visitor, link.invite, options));
  if ("mailed_to" in entry) return entry;
  const { user, orgs, invitation: token } = entry;
  const { createOrg } = options;
  if (token) orgs.unshift(await visitor.post(Membership, "/account/invitations", { token }));
  if (createOrg !== undefined) orgs.unshift(await visitor.post(Membership, "/account/orgs", { slug: createOrg }));
  const justJoined = (token ?? link.invite ?? createOrg) && orgs[0]?.slug;
  return visitor.makeKey(user.email, chooseOrg(orgs, options.org ?? justJoined), daysOf(options.expires));
}
