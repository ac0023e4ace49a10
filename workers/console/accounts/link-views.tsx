import type { PasswordLinkPreview, User } from "../../../core/accounts/account.ts";
import { Button, Command, Field, Form, Notice } from "../kit/index.ts";
import type { View } from "../page/layout.tsx";
import { Address, type Door, NewPassword, OtherAddress, withNext } from "./parts.tsx";

export function forgotView({ next, mail }: Door): View {
  return {
    title: "Reset your password",
    body: (
      <>
        {mail ? (
          <Form action={withNext("/forgot-password", next)}>
            <Address />
            <Button>Mail me a link</Button>
          </Form>
        ) : (
          <div class="stack">
            <p>This server sends no mail. Ask its operator for a link, which this command makes.</p>
            <Command text="assay account reset-link ADDRESS" />
          </div>
        )}
        <p class="muted">
          <a href={withNext("/sign-in", next)}>Back to signing in</a>
        </p>
      </>
    ),
  };
}

export function passwordView({ email, has_account }: PasswordLinkPreview, path: string): View {
  return {
    title: has_account ? "Choose a new password" : "Create an account",
    lead: email,
    body: (
      <Form action={path}>
        {!has_account && <Field name="name" label="Name" autocomplete="name" />}
        <NewPassword label={has_account ? "New password" : "Password"} />
        <Button>{has_account ? "Set password" : "Create account"}</Button>
      </Form>
    ),
  };
}

export function verifyView(email: string, user: User, path: string): View {
  const form = (
    <Form action={path}>
      <Button>Verify address</Button>
    </Form>
  );
  return {
    title: "Verify your address",
    lead: email,
    body: user.email === email ? form : <OtherAddress user={user} what="link" next={path} />,
  };
}

/** `again` is the page that mails another. */
export function goneView(reason: string, again: string): View {
  return {
    title: "This link has ended",
    body: (
      <>
        <Notice tone="warn">{reason}</Notice>
        <a class="button primary" href={again}>
          Ask for a new link
        </a>
      </>
    ),
  };
}
