// A server knows the keys of `assay login` by their names, which no route changes. Every release has named them so,
// and earlier ones still make them.
import { Label } from "./account.ts";

/** For when the usual name would be too long. */
export const LOGIN_KEY = "assay login";

export const loginKeyPrefix = (email: string) => `${email} on `;

export function loginKeyName(email: string, host: string): string {
  return Label.safeParse(loginKeyPrefix(email) + (host || "a machine")).data ?? LOGIN_KEY;
}
