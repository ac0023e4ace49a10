// Strangers can have these sent to anyone, so they hold no name or other text that a user wrote.
import { ACCOUNT_LIMITS, MINUTE_MS } from "../../../core/accounts/limits.ts";
import type { Letter } from "./mail.ts";

const FOR_PASSWORD = `${ACCOUNT_LIMITS.passwordLinkMs / MINUTE_MS} minutes`;
const FOR_ADDRESS = `${ACCOUNT_LIMITS.verificationLinkMs / MINUTE_MS / 60} hours`;

function withLink(subject: string, opening: string, url: string, life: string): Letter {
  const closing = `It works once, within ${life}. In a terminal, give it to "assay login".\nIf you did not ask for this, you need do nothing.`;
  return { subject, text: `${opening}\n\n${url}\n\n${closing}\n` };
}

export const LETTERS = {
  reset: (url: string) =>
    withLink("Reset your Assay password", "To choose a new password, open this link:", url, FOR_PASSWORD),
  signUp: (url: string) =>
    withLink(
      "Finish making your Assay account",
      "To choose a password and make your account, open this link:",
      url,
      FOR_PASSWORD,
    ),
  hasAccount: (url: string) =>
    withLink(
      "You have an Assay account already",
      "Sign in with this address. If you have forgotten your password, open this link:",
      url,
      FOR_PASSWORD,
    ),
  verify: (url: string) =>
    withLink("Verify your address for Assay", "To show that this address is yours, open this link:", url, FOR_ADDRESS),
  changed: (origin: string) => ({
    subject: "Your Assay password was changed",
    text: `Every other browser is signed out, and the keys of "assay login" have ended.\nIf you did not do this, reset the password now, and look over your keys:\n\n${origin}/forgot-password\n`,
  }),
} satisfies Record<string, (url: string) => Letter>;
