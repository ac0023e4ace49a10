import type { SignInMethods, User } from "../../../core/accounts/account.ts";
import { ACCOUNT_LIMITS } from "../../../core/accounts/limits.ts";
import { Button, Field, Form, Notice } from "../kit/index.ts";

export interface Door extends SignInMethods {
  next: string;
  isOpen: boolean;
  isLocal: boolean;
  error?: string;
}

export const withNext = (path: string, next: string) =>
  next === "/app" ? path : `${path}?next=${encodeURIComponent(next)}`;

export const Address = () => <Field name="email" label="Email" type="email" autocomplete="username" required />;

export function NewPassword({ label = "Password" }: { label?: string }) {
  const { passwordMin } = ACCOUNT_LIMITS;
  return (
    <Field
      name="password"
      label={label}
      type="password"
      autocomplete="new-password"
      required
      minlength={passwordMin}
      hint={`At least ${passwordMin} characters.`}
    />
  );
}

export function OtherAddress({ user, what, next }: { user: User; what: string; next: string }) {
  return (
    <Form action={withNext("/sign-out", next)}>
      <Notice tone="warn">
        You are signed in as {user.email}, and this {what} is for another address.
      </Notice>
      <Button kind="normal">Sign out</Button>
    </Form>
  );
}

export function Unverified({ why, next }: { why: string; next: string }) {
  return (
    <Form action={withNext("/account/verification", next)}>
      <Notice tone="warn">Your address is not verified. {why}</Notice>
      <Button kind="normal">Mail me a link</Button>
    </Form>
  );
}
