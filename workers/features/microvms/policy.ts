import ipaddr from "ipaddr.js";
import type { Credential } from "../../../core/credentials/credential.ts";
import { isCloud, MAKER_URL } from "../../../core/models/names.ts";
import { isPublic, PRIVATE_NAME, ranges } from "../../../core/network/addresses.ts";

export interface NetworkPolicy {
  allow?: string[];
  subnets?: { allow: string[]; deny?: string[] };
}

export interface Reach {
  /** What its runner grants, as `host` or `host:port`. */
  hosts: string[];
  /** They are all that it needs, and it speaks only TLS to them. */
  isByName: boolean;
}

const PRIVATE_RANGES = ["10.0.0.0/8", "100.64.0.0/10", "169.254.0.0/16", "172.16.0.0/12", "192.168.0.0/16"];

/** The URL parser gives each address one spelling. */
const nameOf = (host: string) =>
  URL.parse(`http://${host.replace(/^\*\./, "")}`)?.hostname.replace(/^\[|\]$|\.$/g, "") ?? "";

/** The firewall never sees what goes to the microVM itself. So its runner grants no private address or name. */
function isOutside(host: string): boolean {
  const name = nameOf(host);
  return ipaddr.isValid(name) ? isPublic(name) : host.startsWith("*.") || !PRIVATE_NAME.test(name);
}

/** Of a job that asks for these hosts, and has these credentials. A host with no port is granted for plain HTTP too. */
export function reachOf(
  asked: readonly string[],
  credentials: readonly Pick<Credential, "kind" | "url">[],
  downloads: boolean,
): Reach {
  const urls = credentials.flatMap(({ kind, url }) => url ?? (kind === "git" || isCloud(kind) ? [] : MAKER_URL[kind]));
  const hosts = [...new Set([...asked, ...urls.map((url) => new URL(url).host)])].filter(isOutside);
  const isTls = asked.every((host) => host.endsWith(":443")) && urls.every((url) => new URL(url).protocol === "https:");
  // A cloud gives its tokens out at other hosts than its models'.
  const hasCloud = credentials.some(({ kind }) => kind !== "git" && isCloud(kind));
  return { hosts, isByName: isTls && !hasCloud && !downloads };
}

/**
 * A microVM's firewall, which stands behind its runner's proxy. It knows a domain only by the name in a TLS handshake.
 * So where names will not do, it lets the public internet through, and the proxy alone applies the job's policy.
 */
export function networkPolicy(controlPlane: string, registries: readonly string[], job: Reach): NetworkPolicy {
  const { host, protocol } = new URL(controlPlane);
  const own = [host, ...registries];
  if (!job.isByName || protocol !== "https:") {
    const deny = PRIVATE_RANGES.filter((range) => !own.map(nameOf).some(ranges([range])));
    return { subnets: { allow: ["0.0.0.0/0"], deny } };
  }
  const [domains, subnets] = [new Set<string>(), new Set<string>()];
  for (const each of [...own, ...job.hosts]) {
    const name = nameOf(each);
    if (ipaddr.isValid(name)) subnets.add(`${name}/${ipaddr.IPv4.isValid(name) ? 32 : 128}`);
    else domains.add(each.startsWith("*.") ? `*.${name}` : name);
  }
  return { allow: [...domains], ...(subnets.size > 0 && { subnets: { allow: [...subnets] } }) };
}
