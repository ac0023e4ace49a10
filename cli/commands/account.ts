import type { Command } from "commander";
import { Email, NewLink } from "../../core/accounts/account.ts";
import { DAY_MS } from "../../core/accounts/limits.ts";
import { Connection } from "../../sandbox-runner/engine/client/connection.ts";
import { askBothPasswords, askEmail } from "../accounts/prompts.ts";
import { secureUrl, Visitor } from "../accounts/visitor.ts";
import { OrgClient } from "../client/org.ts";
import { connectAsOperator, deploymentUrl } from "../connection/operator.ts";
import { readLogin, saveLogin } from "../connection/saved-login.ts";
import { connectLocally } from "../local/attach.ts";
import { Home } from "../local/home.ts";
import { addExamples, subcommand } from "../terminal/commands.ts";
import { badInput } from "../terminal/exit.ts";
import { answer } from "../terminal/print.ts";
import { readSecret } from "../terminal/secret.ts";

export function define(group: Command): void {
  addExamples(
    group,
    "assay account reset-password --url https://assay.example.com --email bob@example.com",
    "assay account reset-link bob@example.com",
  );
  const at = (name: string, summary: string) =>
    subcommand(group, name, summary).option("--url <url>", "the deployment (default: the one that commands go to)");
  const own = (name: string, summary: string, act: (visitor: Visitor, email: string) => Promise<void>) =>
    at(name, summary)
      .option("--email <address>", "who you are")
      .action(async ({ url, email }) => {
        const [given, address] = [url ?? deploymentUrl(), email ?? (await askEmail())];
        const origin = given === null ? (await connectLocally(new Home())).url : secureUrl(given, "--url").origin;
        await using visitor = await Visitor.open(origin);
        await act(visitor, address);
      });

  own(
    "change-password",
    "change your password, which ends your other logins; it reads both from standard input",
    changePassword,
  );
  own("reset-password", "have a link mailed to you that sets a new password", async (visitor, email) => {
    await visitor.send("/auth/reset-mail", { email });
    answer({ email }, `If ${email} has an account, a link is on its way. Open it, or give it to \`assay login\`.`);
  });
  own("verify", "have a link mailed to you that verifies your address", async (visitor, email) => {
    await visitor.signIn(email, await readSecret("Password"));
    await visitor.send("/account/verification-mail");
    answer({ email }, `A link is on its way to ${email}. Open it, or give it to \`assay login\`.`);
  });
  at("reset-link", "as the operator, make a link that sets someone's password, with no mail")
    .argument("<email>", "the account's address")
    .action(async (email, { url }) => {
      if (!Email.safeParse(email).success) throw badInput(`email: "${email}" is not an email address.`);
      const link = await (await connectAsOperator(url)).json(NewLink, "/operator/reset-links", { json: { email } });
      answer(link, `Give this link to ${email} alone. It works once, until ${link.expires_at}.\n\n  ${link.url}`);
    });
}

/** The change ends this machine's login with the others, so that one is made again, with the life that it had left. */
async function changePassword(visitor: Visitor, email: string): Promise<void> {
  const [current_password, password] = await askBothPasswords(email);
  const { user, orgs } = await visitor.signIn(email, current_password);
  const home = new Home();
  const { current, signing_keys } = readLogin(home);
  const here = current?.is_own_key && current.url === visitor.connection.url ? current : null;
  const identity =
    here && (await new OrgClient(new Connection({ url: here.url, apiKey: here.api_key })).identity().catch(() => null));
  await visitor.send("/account/password", { current_password, password });
  const org = identity?.actor.user_id === user.id ? orgs.find(({ id }) => id === identity.org.id) : undefined;
  if (here && identity && org) {
    const days =
      identity.expires_at === null
        ? null
        : Math.max(1, Math.ceil((Date.parse(identity.expires_at) - Date.now()) / DAY_MS));
    saveLogin(home, { signing_keys, current: { ...here, api_key: await visitor.makeKey(user.email, org, days) } });
  }
  answer(
    { email: user.email, login_renewed: org !== undefined },
    `The password is changed. Every browser is signed out, and ${org ? "every other login has" : "your logins have"} ended.`,
  );
}
