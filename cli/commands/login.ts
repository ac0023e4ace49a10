import { type Command, Option } from "commander";
import { Connection } from "../../sandbox-runner/engine/client/connection.ts";
import { expiresOption } from "../accounts/options.ts";
import { keyByPassword, linkIn } from "../accounts/sign-in.ts";
import { secureUrl, Visitor } from "../accounts/visitor.ts";
import { OrgClient } from "../client/org.ts";
import { plainKey } from "../connection/connect.ts";
import { readLogin, revokeLogin, saveLogin } from "../connection/saved-login.ts";
import { Home } from "../local/home.ts";
import { addExamples, type OptionsOf, output } from "../terminal/commands.ts";
import { badInput, EXIT } from "../terminal/exit.ts";
import { answer, note, print, printJson } from "../terminal/print.ts";
import { readSecret } from "../terminal/secret.ts";

function addFlags(command: Command) {
  const withKey = new Option("--with-key", "read an API key, and no password, from standard input");
  return command
    .argument("[url]", "the deployment, an invitation, or a mailed link (default: the present login's, or $ASSAY_URL)")
    .option("--email <address>", "who you are; the password is read from standard input")
    .option("--sign-up", "make an account")
    .option("--name <name>", "your name, for a new account")
    .option("--org <slug>", "the org to work in (default: the one that you joined last)")
    .option("--create-org <slug>", "make an org, and work in it")
    .addOption(expiresOption())
    .addOption(withKey.conflicts(["email", "signUp", "name", "org", "createOrg", "expires"]));
}

export function define(command: Command): void {
  addExamples(command, "assay login https://assay.example.com", "assay login --with-key < key.txt");
  addFlags(command).action(login);
}

async function login(given: string | undefined, { withKey, ...options }: OptionsOf<typeof addFlags>): Promise<void> {
  const home = new Home();
  const before = readLogin(home);
  const wanted = given ?? before.current?.url ?? process.env.ASSAY_URL;
  if (!wanted) throw badInput("Say where: assay login https://assay.example.com");
  const { origin: url, pathname } = secureUrl(wanted, "url");
  const link = linkIn(pathname);
  if (withKey && Object.keys(link).length > 0) throw badInput("A link is used with a password. Leave out --with-key.");

  await using visitor = await Visitor.open(url);
  const keys = visitor.signingKeys;
  const apiKey = withKey ? await pastedKey() : await keyByPassword(visitor, link, options);
  if (typeof apiKey !== "string") {
    process.exitCode = EXIT.incomplete;
    const text = `A link is on its way to ${apiKey.mailed_to}. Run this command again with that link in place of the address.`;
    return answer({ url, ...apiKey }, text);
  }
  const identity = await new OrgClient(new Connection({ url, apiKey })).identity();
  const isSameKey = before.current?.api_key === apiKey;
  saveLogin(home, {
    current: { url, api_key: apiKey, org: identity.org.slug, is_own_key: !withKey },
    signing_keys: { ...before.signing_keys, [url]: keys.map(({ public_key }) => public_key) },
  });
  if (!isSameKey) await revokeLogin(before.current);

  if (process.env.ASSAY_URL || process.env.ASSAY_API_KEY)
    note("While ASSAY_URL or ASSAY_API_KEY is set, it comes first.");
  if (output.isJson) return printJson({ url, ...identity, signing_keys: keys });
  print(`Commands now go to the org ${identity.org.slug} at ${url}, with the scopes ${identity.scopes.join(", ")}.`);
  print(`\`assay verify\` trusts its signing keys: ${keys.map(({ key_id }) => key_id).join(", ")}.`);
}

async function pastedKey(): Promise<string> {
  const text = await readSecret("API key");
  if (!text.trim()) throw badInput("--with-key: standard input held no key.");
  return plainKey(text, "--with-key");
}
