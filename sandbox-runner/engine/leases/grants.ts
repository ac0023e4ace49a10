import { realpathSync } from "node:fs";
import type { ReleasedCredential } from "../../../core/credentials/credential.ts";
import type { TrialInput } from "../../../core/evaluations/job.ts";
import type { NetworkChoice } from "../../../core/evaluations/requests.ts";
import { isCloud, MAKER_URL } from "../../../core/models/names.ts";
import { isWithin } from "../../../core/paths.ts";
import { NoVerdictError } from "../../../core/trials/verdict.ts";
import { baseUrlOf, type Upstreams } from "../gateway/upstreams.ts";
import type { Access } from "../network/access.ts";
import { isGranted, parseAuthority, parseGrant } from "../network/hosts.ts";

/** What a runner's own configuration lets jobs use. A job can ask, and never grant. */
export interface Grants {
  readonly upstreams: Upstreams;
  /** Hosts that a sandbox may reach through the proxy, and at which an agent, a model or a repository may be. */
  readonly hosts: string[];
  /** With `none`, a sandbox reaches only `hosts`, whatever its task declares and its run chose. */
  readonly network?: NetworkChoice;
  /** The values that a task's `${VAR}` may take. They enter no job's input, and are never stored. */
  readonly env?: Record<string, string>;
  /** The values that an agent may ask for by name. No task gets them. */
  readonly secrets?: Record<string, string>;
  /** Folders on this machine whose git repositories a job may read. */
  readonly repositories?: string[];
  /** Folders, and addresses, whose git repositories a loop may push to with the runner's own rights. */
  readonly pushes?: string[];
  /** The runner serves only its own user: an agent's URL may be on this machine, and a stored key's anywhere. */
  readonly loopbackAgents: boolean;
  /** The runner was brought by one run, whose caller's keys come before the org's. */
  readonly ownKeysFirst?: boolean;
}

function notGranted(host: string): NoVerdictError {
  const cause = `This runner may not reach ${host}. Start it with: assay runner --allow-host ${host}`;
  return new NoVerdictError("not_granted", cause);
}

export function requireGrants({ agent, allow_hosts }: TrialInput, grants: Grants): void {
  const url = agent.name === "byo" && agent.url !== undefined ? new URL(agent.url) : null;
  const isOwn = grants.loopbackAgents && ["127.0.0.1", "localhost", "[::1]"].includes(url?.hostname ?? "");
  requireHosts(grants, [...allow_hosts, ...(url && !isOwn ? [url.host] : [])]);
}

export function requireHosts(grants: Grants, hosts: string[]): void {
  const missing = hosts.find((host) => !grants.hosts.includes(host));
  if (missing !== undefined) throw notGranted(missing);
}

/** A host that the job asks for and the runner does not grant is left out. */
export function accessUnder(grants: Grants, job: Partial<Pick<TrialInput, "network" | "allow_hosts">>): Access {
  const hosts = (job.allow_hosts ?? []).filter((host) => grants.hosts.includes(host));
  return { network: grants.network === "none" ? "none" : (job.network ?? "task"), hosts };
}

/** For a URL that a job has the runner itself call. */
export function requireUrl(grants: Grants, address: string): void {
  const url = new URL(address);
  const host = parseAuthority(url.host)?.host ?? "";
  const port = Number(url.port || (url.protocol === "https:" ? 443 : 80));
  if (!isGranted(grants.hosts.map(parseGrant), { host, port })) throw notGranted(url.host);
}

/** The real path of a granted repository. A link inside a granted folder grants nothing outside it. */
export function requireRepository({ repositories = [] }: Grants, path: string): string {
  const real = realPathOf(path);
  if (real !== null && repositories.some((folder) => isWithin(real, realPathOf(folder) ?? folder))) return real;
  const cause = `This runner may not read ${path}, or it is not there. Start it with: assay runner --allow-repository ${path}`;
  throw new NoVerdictError("not_granted", cause);
}

/** `source` is a real path, or an address. */
export function requirePush({ pushes = [] }: Grants, source: string): void {
  const covers = (grant: string) => grant.startsWith("/") && isWithin(source, realPathOf(grant) ?? grant);
  if (pushes.some((grant) => grant === source || covers(grant))) return;
  const cause = `This runner may not push to ${source}. Start it with: assay runner --allow-push ${source}`;
  throw new NoVerdictError("not_granted", cause);
}

function realPathOf(path: string): string | null {
  try {
    return realpathSync(path);
  } catch {
    return null;
  }
}

/**
 * Where an attempt's model calls go. A key and its address are taken together, from the org or from the runner, so
 * neither's key can reach the other's address.
 */
export function upstreamsFor(grants: Grants, credentials: readonly ReleasedCredential[]): Upstreams {
  const upstreams = { ...grants.upstreams };
  for (const { kind, url, value, workspace } of credentials) {
    if (kind === "git" || (grants.ownKeysFirst && grants.upstreams[kind])) continue;
    const usual = isCloud(kind) ? [] : [MAKER_URL[kind]];
    const base = baseUrlOf(kind, url ?? usual.join());
    const known = [usual, grants.upstreams[kind]?.baseUrl ?? []].flat().map((each) => new URL(each).origin);
    if (!grants.loopbackAgents && !known.includes(new URL(base).origin)) requireUrl(grants, base);
    upstreams[kind] = {
      baseUrl: base,
      apiKey: value,
      ...(workspace && { workspace }),
    };
  }
  return upstreams;
}
