import type { Account, InvitationPreview, User } from "../../../core/accounts/account.ts";
import { Button, Command, Field, Form, Notice, Section } from "../kit/index.ts";
import type { View } from "../page/layout.tsx";
import { Address, type Door, NewPassword, OtherAddress, Unverified, withNext } from "./parts.tsx";

function GitHub({ next }: { next: string }) {
  return (
    <Form action={withNext("/sign-in/github", next)}>
      <Button kind="normal">Continue with GitHub</Button>
    </Form>
  );
}

function NewHere({ next }: { next: string }) {
  return (
    <p class="muted">
      New here? <a href={withNext("/sign-up", next)}>Create an account</a>
    </p>
  );
}

export function signInView({ next, github, isOpen, isLocal, error }: Door): View {
  const isOwn = isLocal && !isOpen;
  return {
    title: "Sign in",
    body: (
      <>
        {error && <Notice tone="bad">{error}</Notice>}
        {isLocal && (
          <div class="stack">
            <p>On this machine, one command signs you in.</p>
            <Command text="assay view" />
          </div>
        )}
        <Form action={withNext("/sign-in", next)} fold={isOwn ? "Sign in with a password" : undefined}>
          <Address />
          <Field name="password" label="Password" type="password" autocomplete="current-password" required />
          <Button>Sign in</Button>
        </Form>
        {github && <GitHub next={next} />}
        {!isOwn && (
          <p class="muted">
            <a href={withNext("/forgot-password", next)}>Forgot your password?</a>
          </p>
        )}
        {isOpen && <NewHere next={next} />}
      </>
    ),
  };
}

export function signUpView({ next, github, isOpen, sign_up_by_mail }: Door): View {
  const form = sign_up_by_mail ? (
    <Form action={withNext("/sign-up/mail", next)}>
      <Address />
      <Button>Mail me a link</Button>
    </Form>
  ) : (
    <Form action={withNext("/sign-up", next)}>
      <Field name="name" label="Name" autocomplete="name" />
      <Address />
      <NewPassword />
      <Button>Create account</Button>
    </Form>
  );
  return {
    title: "Create an account",
    body: (
      <>
        {isOpen ? form : <Notice>Sign-up is closed on this server. Ask an org's admin for an invitation.</Notice>}
        {isOpen && github && <GitHub next={next} />}
        <p class="muted">
          Have an account? <a href={withNext("/sign-in", next)}>Sign in</a>
        </p>
      </>
    ),
  };
}

export function invitationView(
  { org, email, role, has_account }: InvitationPreview,
  user: (User & { mustVerify: boolean }) | null,
  { next, github, sign_up_by_mail }: Door,
): View {
  const view = { title: `Join ${org.name}`, lead: `${email} is invited as ${role}.` };
  if (user?.email === email) {
    if (user.mustVerify)
      return { ...view, body: <Unverified why="Verify it to accept this invitation." next={next} /> };
    const body = (
      <Form action={next}>
        <Button>Accept invitation</Button>
      </Form>
    );
    return { ...view, body };
  }
  if (user) return { ...view, body: <OtherAddress user={user} what="invitation" next={next} /> };
  if (has_account) {
    const body = (
      <>
        <a class="button primary" href={withNext("/sign-in", next)}>
          Sign in to accept
        </a>
        {sign_up_by_mail && <NewHere next={next} />}
      </>
    );
    return { ...view, body };
  }
  const body = (
    <>
      <Form action={next}>
        <Field name="name" label="Name" autocomplete="name" />
        <NewPassword />
        <Button>Create account and join</Button>
      </Form>
      {github && <GitHub next={next} />}
    </>
  );
  return { ...view, body };
}

export function accountView({ user, orgs }: Account, mayVerify: boolean): View {
  return {
    title: user.name,
    lead: user.email,
    body: (
      <>
        {mayVerify && <Unverified why="Verify it to show that it is yours." next="/account" />}
        <Section title="Your orgs">
          {orgs.length === 0 && <p class="muted">You are in no org. Make one, or ask for an invitation.</p>}
          {orgs.map(({ slug, name, role }) => (
            <a class="org" href={`/app/${slug}`}>
              <strong>{name}</strong>
              <span class="muted">{role}</span>
            </a>
          ))}
        </Section>
        <Form action="/account/orgs" fold="New org">
          <Field
            name="slug"
            label="Short name"
            required
            hint="It appears in addresses: lower-case letters, digits and hyphens."
          />
          <Field name="name" label="Display name" />
          <Button>Create org</Button>
        </Form>
        <Form action="/account/password" fold="Change password">
          <Field
            name="current_password"
            label="Current password"
            type="password"
            autocomplete="current-password"
            required
          />
          <NewPassword label="New password" />
          <Button>Change password</Button>
        </Form>
        <Form action="/sign-out">
          <Button kind="normal">Sign out</Button>
        </Form>
      </>
    ),
  };
}
