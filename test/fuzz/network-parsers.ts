// Addresses, the operator's network settings, and what the other end says. Nothing here opens a connection.
import { once } from "node:events";
import { join } from "node:path";
import { duplexPair } from "node:stream";
import dns from "dns-packet";
import { parseAddress, parseFolder, parseRef } from "../../core/benchmarks/address.ts";
import { parseJson } from "../../core/encoding/shapes.ts";
import { KiB, MiB } from "../../core/limits.ts";
import { ShallowJson } from "../../core/models/json.ts";
import { AddRepository } from "../../core/presets/entries.ts";
import { qualify } from "../../sandbox-runner/engine/images/reference.ts";
import { errorOf, objectionIn, statusOfError } from "../../sandbox-runner/engine/models/errors.ts";
import { findCompanyCertificates } from "../../sandbox-runner/engine/network/certificates.ts";
import { repliesTo, replyTo } from "../../sandbox-runner/engine/network/dns.ts";
import { authorityOf, parseAuthority, Refused, type Target } from "../../sandbox-runner/engine/network/hosts.ts";
import { HttpProxy } from "../../sandbox-runner/engine/network/http-proxy.ts";
import { readOperatorNetwork } from "../../sandbox-runner/engine/network/operator.ts";
import { Proxies } from "../../sandbox-runner/engine/network/proxies.ts";
import { checkDestination } from "../../workers/features/webhooks/destination.ts";
import { tempFolder, writeFiles } from "../tasks.ts";
import { bytesOf, demand, type Parser, refusing } from "./fuzz.ts";

const QUERY = { type: "query" as const, id: 1, questions: [{ type: "A" as const, name: "a.example.com" }] };
const answer = (query: Uint8Array) => replyTo(query, async () => ({ address: "192.0.2.1" }));
const MIRROR = "https://user:hunter22@mirror.example.com";

let machine: string | undefined;

/** A machine whose only setting is this file. */
function machineWith(path: string, text: string) {
  machine ??= tempFolder();
  const root = join(machine, path.replaceAll("/", "-"));
  writeFiles(root, { [path]: text });
  return { env: {}, home: root, root };
}

const mirrorsIn = (path: string, sample: string): Parser => ({
  samples: [sample],
  most: MiB,
  read(text) {
    const addresses = Object.values(readOperatorNetwork(machineWith(path, text)).sandboxEnv).join(" ");
    demand(!/\/\/[^/\s]*@/.test(addresses), "no login reaches a sandbox");
  },
});

/** The targets that a proxy asks its policy for, when it is sent this text in memory and all of them are refused. */
async function targetsIn(text: string): Promise<Target[]> {
  const asked: Target[] = [];
  const refuse = async (_: unknown, target: Target): Promise<never> => {
    asked.push(target);
    throw new Refused(403, "it is not granted");
  };
  const [client, served] = duplexPair();
  const ended = Promise.race([once(client, "end"), new Promise((resolve) => served.on("close", resolve))]);
  new HttpProxy({ request: refuse, tunnel: refuse, carry: refuse, cacheFor: async () => null }).serve(served);
  client.resume().end(bytesOf(text));
  await ended;
  return asked;
}

export const NETWORK_PARSERS: Record<string, Parser> = {
  "git address": {
    samples: [`${MIRROR}:8443/a.git`, "git@example.com:a/b.git", "ssh://git@example.com/a"],
    most: 64 * KiB,
    read(text) {
      const { url } = parseAddress(text);
      demand(!url.startsWith("-") && !URL.parse(url)?.password, "it is no option, and shows no password");
    },
  },
  "git ref": {
    samples: ["release/v1.2"],
    most: 64 * KiB,
    read: (text) => demand(!/^-|\.\.|[:^~\s]/.test(parseRef(text)), "it is only a name"),
  },
  "a folder in a repository": {
    samples: ["./tasks\\a/"],
    most: 64 * KiB,
    read: (text) => demand(!`/${parseFolder(text)}/`.includes("/../"), "it is inside"),
  },
  "a preset's repository": {
    samples: ["https://example.com/a.git", "git@example.com:a/b.git", "/srv/a"],
    most: MiB,
    read: (source) => AddRepository.shape.source.safeParse(source),
  },
  "an image's name": {
    samples: [`registry.example.com:5000/a/b:1.0@sha256:${"0".repeat(64)}`, "ubuntu:24.04"],
    most: 64 * KiB,
    read(text) {
      const full = qualify(text);
      demand(
        full === null || (/^\w[\w./:@-]*$/.test(full) && full.includes("/")),
        "it is no option, and has a registry",
      );
    },
  },
  "a webhook's address": {
    samples: ["https://hooks.example.com:8443/a?b#c", "http://[2001:db8::1]:80/"],
    most: 2000,
    read: (text) =>
      checkDestination(
        text,
        { allowed: ["2001:db8::/32", "hooks.example.com:8443"], allowLoopback: false, advice: "" },
        async () => [],
      ),
  },
  "proxy variables": {
    samples: ["socks5://a%20b:c@proxy.example.com:1080", ".example.com:80, 192.0.2.0/24 2001:db8::1"],
    pumps: [["", "%", ":a@proxy.example.com"]],
    most: 64 * KiB,
    read: (text) =>
      refusing(Refused, () =>
        new Proxies({ HTTPS_PROXY: text, NO_PROXY: text }).for({ host: "a.test", port: 443 }, false),
      ),
  },
  "a request to the proxy": {
    samples: [
      "GET http://u@A.example.com.:8080/a?b HTTP/1.1\r\nHost: b.test\r\n\r\n",
      "CONNECT [2001:db8::1]:443 HTTP/1.1\r\n\r\n",
      "GET http://a.test/ HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n",
    ],
    most: 64 * KiB,
    async read(text) {
      const targets = await targetsIn(text);
      demand(targets.length > 0 || !this.samples.includes(text), "a sound request reaches the policy");
      for (const target of targets)
        demand(parseAuthority(authorityOf(target))?.host === target.host, "the policy sees a host's one spelling");
    },
  },
  ".npmrc": mirrorsIn(".npmrc", `; a\nregistry = "${MIRROR}/\${B}" # c\n`),
  "pip.conf": mirrorsIn(
    "etc/pip.conf",
    `[global]\nindex-url = ${MIRROR}/a\nextra-index-url =\n  http://example.com/b\n`,
  ),
  "uv.toml": mirrorsIn("etc/uv/uv.toml", `[[index]]\nurl = "${MIRROR}"\ndefault = true\n`),
  "apt sources": mirrorsIn(
    "etc/apt/sources.list",
    `deb [arch=amd64] ${MIRROR}/debian bookworm main # a\nURIs: ${MIRROR}\n`,
  ),
  certificates: {
    samples: [
      "-----BEGIN PRIVATE KEY-----\nYQ==\n-----END PRIVATE KEY-----\n-----BEGIN CERTIFICATE-----\nYQ==\n-----END CERTIFICATE-----\n",
    ],
    most: MiB,
    read: (text) =>
      demand(
        findCompanyCertificates(machineWith("etc/pki/trust/anchors/a.pem", text)) === "",
        "only a real one is taken",
      ),
  },
  "a DNS query": {
    samples: [dns.encode(QUERY).toString("latin1")],
    most: 64 * KiB,
    read: (text) => answer(bytesOf(text)),
  },
  "DNS over TCP": {
    samples: [dns.streamEncode(QUERY).toString("latin1").repeat(2)],
    most: 64 * KiB,
    read: (text) => Array.fromAsync(repliesTo(ReadableStream.from([bytesOf(text)]), answer)),
  },
  "a provider's error": {
    samples: [
      '[{"error": {"code": "400", "type": "invalid", "message": "prompt is too long", "details": {}}}]',
      "Bad gateway",
    ],
    most: MiB,
    read(text) {
      const error = errorOf(parseJson(ShallowJson, text), text);
      const status = statusOfError(error);
      objectionIn(status, error);
      demand(status >= 400 && status < 600, "it has an error's status");
    },
  },
};
