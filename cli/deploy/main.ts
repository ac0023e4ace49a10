import { Command, InvalidArgumentError } from "commander";
import { output } from "../terminal/commands.ts";
import { badInput, EXIT, fail } from "../terminal/exit.ts";
import { print, printJson } from "../terminal/print.ts";
import { withTempFolder } from "../terminal/temp-folder.ts";
import { deploy, rehearse } from "./deploy.ts";
import { Wrangler } from "./wrangler.ts";

function deploymentName(text: string): string {
  if (/^[a-z][a-z0-9-]{1,52}[a-z0-9]$/.test(text)) return text;
  throw new InvalidArgumentError("Give 3 to 54 lower-case letters, digits and hyphens.");
}

function origin(text: string): string {
  const url = URL.parse(text);
  if (url?.protocol === "https:" && url.href === `${url.origin}/`) return url.origin;
  throw new InvalidArgumentError("Give an https origin with no path, such as https://assay.example.com.");
}

output.isJson = process.argv.includes("--json");

const options = new Command("npm run deploy --")
  .description("Deploy Assay to your Cloudflare account, or upgrade it there.")
  .option("--name <name>", "of the Worker, its database and its bucket", deploymentName, "assay")
  .option("--url <origin>", "where users reach it, if not at its workers.dev address", origin)
  .option("--secret-of <name>", "take the root secret of that deployment, to restore its backup here", deploymentName)
  .option("--rotate-signing-key", "sign with a new key from now on; the old public keys stay published")
  .option("--dry-run", "build the Worker and say what would be done, offline")
  .option("--json", "print one JSON document")
  .configureOutput({ outputError: (text) => fail(badInput(text.trim())) })
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.done : EXIT.badInput))
  .parse()
  .opts();

await withTempFolder("deploy", async (folder) => {
  const wrangler = new Wrangler(options.name, folder);
  // npm takes the flag for itself in `npm run deploy --dry-run`, and that must not deploy.
  if (options.dryRun || process.env.npm_config_dry_run === "true") {
    const steps = await rehearse(wrangler, options);
    if (options.json) printJson({ dry_run: true, steps });
    else print(["The Worker builds. Without --dry-run, this would:", ...steps.map((step) => `- ${step}`)].join("\n"));
  } else {
    const url = await deploy(wrangler, options);
    if (options.json) printJson({ dry_run: false, url });
    else if (options.secretOf) print(`Deployed. Before anyone signs up: assay restore FILE --url ${url ?? "URL"}`);
    else print(url ? `Deployed. If you have no account yet, make it now: assay login ${url} --sign-up` : "Deployed.");
  }
}).catch(fail);
