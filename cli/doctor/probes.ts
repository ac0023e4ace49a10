// Small tasks in which the agent tries one thing. It prints a FAULT line for what is wrong, and scores 1 if it ran to its end.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { shellQuote } from "../../core/encoding/shell.ts";
import { PACKAGE_ROOT } from "../../sandbox-runner/engine/host/package.ts";

export interface Probe {
  name: string;
  /** Run by the agent. */
  script: string;
  files?: Record<string, string>;
}

/** Every sandbox has it, whatever its image. */
const NODE = "/.assay/bin/node";
/** No one can register it, so that a broken policy sends nothing anywhere. */
export const UNLISTED_HOST = "unlisted.invalid";

const guest = (name: string) => readFileSync(join(PACKAGE_ROOT, "cli/doctor/guest", name), "utf8");
const reach = (url: string) => `${NODE} --input-type=module -e ${shellQuote(guest("reach.mjs"))} - ${shellQuote(url)}`;
const mustReach = (url: string, what: string) => `${reach(url)} || echo ${shellQuote(`FAULT: ${what}`)}\n`;
const mustNotReach = (url: string, what: string) => `! ${reach(url)} || echo ${shellQuote(`FAULT: ${what}`)}\n`;

export const BOOT: Probe = { name: "boot", script: "" };

export const isolationProbe = (): Probe => ({ name: "isolation", script: guest("isolation.sh") });

export const closedProbe = (url: string): Probe => ({
  name: "no-network",
  script: mustNotReach(url, `a task with no network reached ${url}.`),
});

export const allowlistProbe = (url: URL): Probe => ({
  name: "allowlist",
  script: `${mustReach(url.href, `a task that allows ${url.hostname} did not reach ${url.href}.`)}${reach(`https://${UNLISTED_HOST}/`)}\n`,
  files: {
    "task.toml": `[environment]\nnetwork_mode = "allowlist"\nallowed_hosts = [${JSON.stringify(url.hostname)}]\n`,
  },
});

export function imageProbe(image: string, url: URL): Probe {
  // A firewall that goes by TLS names drops plain HTTP, which apt needs.
  const urls = new Set([url.href, ...(url.port === "" ? [url.href.replace(/^https/, "http")] : [])]);
  const serve = 'http.createServer((_, reply) => reply.end()).listen(80, () => fs.writeFileSync("/tmp/up", ""))';
  const services = {
    main: { depends_on: { sidecar: { condition: "service_healthy" } } },
    sidecar: { image, command: [NODE, "-e", serve], healthcheck: { test: ["CMD", "cat", "/tmp/up"], interval: "1s" } },
  };
  return {
    name: "image",
    script: [
      '[ -e /built ] || echo "FAULT: the image lacks what its Dockerfile made."\n',
      mustReach("http://sidecar/", "the agent did not reach its sidecar."),
      ...[...urls].map((each) => mustReach(each, `a task with the public network did not reach ${each}.`)),
    ].join(""),
    files: {
      "environment/Dockerfile": `FROM ${image}\nWORKDIR /app\nRUN touch /built\n`,
      "environment/docker-compose.yaml": JSON.stringify({ services }),
    },
  };
}

export const commandOf = ({ script }: Probe) => `${script}\ntouch /app/finished`;

/** Returns the task's folder. */
export function writeProbe({ name, files }: Probe, parent: string): string {
  const all = {
    "task.toml": "",
    "instruction.md": "Make the file /app/finished.\n",
    "solution/solve.sh": "#!/bin/sh\ntouch /app/finished\n",
    "tests/test.sh": "#!/bin/sh\nif [ -e /app/finished ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n",
    ...files,
  };
  for (const [path, text] of Object.entries(all)) {
    mkdirSync(dirname(join(parent, name, path)), { recursive: true });
    writeFileSync(join(parent, name, path), text);
  }
  return join(parent, name);
}
