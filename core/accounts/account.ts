import { z } from "zod";
import { closedObject } from "../encoding/shapes.ts";
import { ACCOUNT_LIMITS } from "./limits.ts";
import { Role } from "./roles.ts";

export const Slug = z
  .string()
  .regex(/^[a-z0-9][a-z0-9-]{0,39}$/, "expected 1 to 40 lower-case letters, digits and -, starting with no -");
export const Label = z
  .string()
  .trim()
  .regex(/^[^\p{Cc}\p{Cs}]{1,100}$/u, "expected 1 to 100 characters on one line");
export const Email = z.string().trim().toLowerCase().max(254).check(z.email("expected an email address"));
export const InvitationToken = z.string().max(100).describe("The last part of an invitation's link.");

const { passwordMin, passwordMax } = ACCOUNT_LIMITS;
const NewPassword = z.string().min(passwordMin, `needs at least ${passwordMin} characters`).max(passwordMax);

/** Never another site: browsers read `//host` and `/\host` as one, and drop tabs and line ends first. */
export const LocalPath = z
  .string()
  .max(2000)
  .regex(/^\/(?!\/)[!-[\]-~]*$/, "expected a path on this server, such as /app");

export const SignIn = closedObject({ email: Email, password: z.string().max(passwordMax) });
export type SignIn = z.infer<typeof SignIn>;

export const SignUp = closedObject({
  email: Email,
  password: NewPassword,
  name: Label.optional().describe("By default, the address up to its @."),
  invitation: InvitationToken.optional().describe("Accepted along the way. Needed where sign-up is closed."),
});
export type SignUp = z.infer<typeof SignUp>;

export const ChangePassword = closedObject({ current_password: z.string().max(passwordMax), password: NewPassword });
export type ChangePassword = z.infer<typeof ChangePassword>;

export const LinkToken = z.string().max(100).describe("The last part of the link.");
export const NextPath = LocalPath.default("/app").describe("Where a browser goes once it has used the link.");

export const AskForLink = closedObject({ email: Email, next: NextPath });
export type AskForLink = z.infer<typeof AskForLink>;

export const SetPassword = closedObject({
  token: LinkToken,
  password: NewPassword,
  name: Label.optional().describe("Only for a new account."),
});
export type SetPassword = z.infer<typeof SetPassword>;

export const PasswordLinkPreview = z.object({ email: z.string(), has_account: z.boolean(), next: z.string() });
export type PasswordLinkPreview = z.infer<typeof PasswordLinkPreview>;

export const User = z.object({ id: z.string(), name: z.string(), email: z.string() }).meta({ id: "User" });
export type User = z.infer<typeof User>;

export const Membership = z
  .object({ id: z.string(), slug: z.string(), name: z.string(), role: Role })
  .meta({ id: "Membership" });
export type Membership = z.infer<typeof Membership>;

export const Account = z
  .object({
    user: User,
    orgs: z.array(Membership).describe("The most recently joined first."),
    email_verified: z.boolean(),
  })
  .meta({ id: "Account" });
export type Account = z.infer<typeof Account>;

export const SignInMethods = z.object({
  sign_up: z.enum(["open", "closed"]),
  github: z.boolean(),
  mail: z.boolean().describe("Whether passwords can be reset, and addresses verified, by mail."),
  sign_up_by_mail: z.boolean().describe("Whether an account starts with a mailed link, and not with a password."),
});
export type SignInMethods = z.infer<typeof SignInMethods>;

export const InvitationPreview = z.object({
  org: z.object({ slug: z.string(), name: z.string() }),
  email: z.string(),
  role: Role,
  has_account: z.boolean().describe("Always true where sign-up is by mail, since anyone there can invite any address."),
});
export type InvitationPreview = z.infer<typeof InvitationPreview>;

export const Link = z.object({ url: z.string() });

export const NewLink = z.object({ url: z.string().describe("Shown only this once."), expires_at: z.iso.datetime() });
export type NewLink = z.infer<typeof NewLink>;

export function slugOf(text: string): string {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return (plain.match(/[a-z0-9]+/g)?.join("-") ?? "org").slice(0, 32).replace(/-$/, "");
}
