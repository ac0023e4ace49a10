// What the pages outside any org share.
import type { Hono } from "hono";
import { LocalPath } from "../../../core/accounts/account.ts";
import { isSignUpOpen, signInMethods } from "../../features/accounts/settings.ts";
import { explainFailure } from "../../features/accounts/sign-in.ts";
import type { Input } from "../page/input.ts";
import type { View } from "../page/layout.tsx";
import type { PageContext } from "../page/pages.ts";
import { type Console, render } from "../page/render.tsx";
import { submit } from "../page/submit.ts";
import type { Door } from "./parts.tsx";

export const PASSWORD_CHANGED =
  "Your password is changed. Every other browser is signed out, and the keys that assay login made have ended.";

export const nextOf = (c: PageContext) => LocalPath.safeParse(c.req.query("next")).data ?? "/app";

export async function door(c: PageContext, draw: (door: Door) => View, next = nextOf(c)): Promise<Response> {
  const [methods, error] = [signInMethods(c.env), c.req.query("error")];
  const view = draw({
    ...methods,
    next,
    isOpen: await isSignUpOpen(c.env),
    isLocal: c.env.LOCAL === "true",
    error: error && explainFailure(error),
  });
  return render(c, { ...view, formsTo: methods.github ? "https://github.com" : undefined });
}

/** `act` gives the address to go to. */
export function actionsOn(pages: Hono<Console>) {
  return (path: string, act: (c: PageContext, input: Input) => Promise<string>): void => {
    pages.post(path, (c: PageContext) => submit(c, async (input) => c.redirect(await act(c, input), 303)));
  };
}
