import { z } from "zod";
import { parseJson } from "../../core/encoding/shapes.ts";
import { randomText } from "../../core/ids.ts";
import { Problem } from "../../core/problems.ts";
import { generateSecretKey } from "../../core/signing/keys.ts";
import { catalogKey } from "../../core/tasks/catalog.ts";
import { migrationNames } from "../local/database.ts";
import { Home } from "../local/home.ts";
import { catalogFile } from "../tasks/catalog-files.ts";
import { badInput } from "../terminal/exit.ts";
import { note } from "../terminal/print.ts";
import type { Wrangler } from "./wrangler.ts";

export interface DeployOptions {
  name: string;
  url?: string;
  rotateSigningKey?: boolean;
  /** The deployment whose root secret this one is to share, so that its backups open here. */
  secretOf?: string;
}

const Databases = z.array(z.object({ name: z.string(), uuid: z.string() }));
const Secrets = z.array(z.object({ name: z.string() }));

function read<Schema extends z.ZodType>(schema: Schema, output: string): z.infer<Schema> {
  const value = parseJson(schema, output);
  if (value === undefined) throw new Problem("unavailable", `wrangler answered in a way that is not known:\n${output}`);
  return value;
}

async function ensureDatabase(wrangler: Wrangler, name: string): Promise<string> {
  const find = async () =>
    read(Databases, await wrangler.run("d1", "list", "--json")).find((each) => each.name === name);
  const found = await find();
  if (found) return found.uuid;
  note(`Creating the D1 database ${name}.`);
  await wrangler.run("d1", "create", name, "--update-config=false");
  const made = await find();
  if (!made) throw new Problem("unavailable", `The database ${name} is not listed yet. Run the deployment again.`);
  return made.uuid;
}

async function ensureBucket(wrangler: Wrangler, name: string): Promise<void> {
  if ((await wrangler.find(/code: 10006/, "r2", "bucket", "info", name, "--json")) !== null) return;
  note(`Creating the R2 bucket ${name}.`);
  await wrangler.run("r2", "bucket", "create", name, "--update-config=false");
}

/** The archives go first, so that no task is listed before it can be run. */
async function storeCatalog(wrangler: Wrangler, name: string): Promise<void> {
  note("Storing the catalog.");
  for (const file of ["archives.json", "tasks.json"] as const) {
    const path = wrangler.write(file, await catalogFile(file));
    await wrangler.run("r2", "object", "put", `${name}/${catalogKey(file)}`, "--file", path, "--remote");
  }
}

/** Cloudflare never gives a secret back, and a restored database needs this one. So it is saved before it is sent. */
function rootSecretOf(name: string, shared: string | undefined): string {
  const home = new Home();
  const { deployments } = home;
  const ROOT_SECRET = shared ?? deployments[name]?.ROOT_SECRET ?? randomText(52);
  home.write("deployments.json", { ...deployments, [name]: { ROOT_SECRET } }, { flush: true });
  note(`The root secret is in ${home.file("deployments.json")}. Back that file up.`);
  return ROOT_SECRET;
}

function sharedSecret({ name, secretOf }: DeployOptions): string | undefined {
  if (secretOf === undefined) return undefined;
  const home = new Home();
  const { [secretOf]: old, [name]: own } = home.deployments;
  if (!old) throw badInput(`--secret-of: ${home.file("deployments.json")} has no deployment ${secretOf}.`);
  if (own && own.ROOT_SECRET !== old.ROOT_SECRET) throw hasOwnSecret(name);
  return old.ROOT_SECRET;
}

const hasOwnSecret = (name: string) =>
  badInput(`--secret-of: ${name} already has a root secret of its own. Give a new --name.`);

/** Each step first looks at what is there, so a second run upgrades, or finishes the first. Returns the URL, if known. */
export async function deploy(wrangler: Wrangler, options: DeployOptions): Promise<string | null> {
  const { name, url, rotateSigningKey } = options;
  const shared = sharedSecret(options);
  wrangler.configure(await ensureDatabase(wrangler, name));
  await ensureBucket(wrangler, name);
  await storeCatalog(wrangler, name);
  note("Applying migrations.");
  await wrangler.run("d1", "migrations", "apply", "DB", "--remote");

  const listed = await wrangler.find(/code: 10007|Worker "[^"]+" not found/, "secret", "list");
  const has = new Set(read(Secrets, listed ?? "[]").map((secret) => secret.name));
  if (shared && has.has("ROOT_SECRET") && !new Home().deployments[name]) throw hasOwnSecret(name);
  const secrets = {
    ...(!has.has("ROOT_SECRET") && { ROOT_SECRET: rootSecretOf(name, shared) }),
    ...((!has.has("SIGNING_KEY") || rotateSigningKey) && { SIGNING_KEY: await generateSecretKey() }),
    // Strangers would fill the operator's storage. A deployment that exists keeps what it has.
    ...(!has.has("ROOT_SECRET") && !has.has("SIGN_UP") && { SIGN_UP: "first" }),
    ...(url && { PUBLIC_URL: url }),
  };
  note(
    `Deploying the Worker ${name}${Object.keys(secrets).length > 0 ? `, with a new ${Object.keys(secrets).join(", ")}` : ""}.`,
  );
  const output = await wrangler.run("deploy", "--keep-vars", "--secrets-file", wrangler.write("secrets.json", secrets));
  const given = /https:\/\/[\w.-]+\.workers\.dev/.exec(output)?.[0];
  if (!url && given && !has.has("PUBLIC_URL"))
    await wrangler.run("secret", "bulk", wrangler.write("url.json", { PUBLIC_URL: given }));
  return url ?? given ?? null;
}

/** Builds the Worker and says what a deployment would do. It needs no account and no network. */
export async function rehearse(wrangler: Wrangler, { name, rotateSigningKey }: DeployOptions): Promise<string[]> {
  const size = /Total Upload: (.*)/.exec(await wrangler.run("deploy", "--dry-run"))?.[1];
  return [
    `Create the D1 database and the R2 bucket ${name}, unless they exist.`,
    "Store the catalog's tasks in the bucket.",
    `Apply those of ${migrationNames().length} migrations that are new.`,
    `Make ROOT_SECRET, unless it exists, and ${rotateSigningKey ? "replace SIGNING_KEY" : "SIGNING_KEY likewise"}.`,
    "On a new deployment, let one account sign up, and others only by invitation.",
    `Deploy the Worker ${name}${size ? ` (${size})` : ""}.`,
  ];
}
