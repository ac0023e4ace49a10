import type { ReleasedCredential } from "../../../core/credentials/credential.ts";
import { digestOfJson } from "../../../core/encoding/digest.ts";
import { type Lease, type LeaseRequest, PRIVATE_POOL_PREFIX } from "../../../core/jobs/protocol.ts";
import { Problem } from "../../../core/problems.ts";
import { isRevoked } from "../../platform/access/authenticate.ts";
import { type Attempt, makeAttemptToken } from "../../platform/access/tokens.ts";
import type { Org } from "../../platform/org.ts";
import { kindOf } from "../../platform/queue/kinds.ts";
import type { KeyedGrant } from "../../platform/queue/ledger.ts";
import { queueOf } from "../../platform/queue/object.ts";
import { findCredentials, releaseCredentials } from "../credentials/store.ts";

export async function leaseJobs(org: Org, request: LeaseRequest, key?: string): Promise<Lease[]> {
  const { runner, pool, capabilities, ahead, public_keys: publicKeys, confirms = false } = request;
  const grants = await queueOf(org, pool).lease({ runner, capabilities, ahead, publicKeys, confirms }, request.wait_ms);
  return toLeases(org, grants, { pool, key });
}

/** Gives each grant its input, and a token for it alone. */
export async function toLeases(
  org: Org,
  grants: KeyedGrant[],
  { pool, key }: { pool: string; key?: string | undefined },
): Promise<Lease[]> {
  const jobs = [];
  for (const grant of grants) {
    const { kind, owner, index } = grant.job;
    jobs.push({ grant, ...(await kindOf(kind).inputOf(org, owner, index)) });
  }
  // Any member may bring the runner of a private pool, and could read the org's credentials out of it.
  const isTrusted = !pool.startsWith(PRIVATE_POOL_PREFIX) || org.env.LOCAL === "true";
  const named = isTrusted ? [...new Set(jobs.flatMap(({ secrets = [] }) => secrets))] : [];
  const stored = new Set((await findCredentials(org, named)).map(({ name }) => name));
  return Promise.all(
    jobs.map(async ({ grant, input, reads, inline, secrets: wanted = [] }) => {
      const { job, attempt, public_key: publicKey } = grant;
      const inputDigest = await digestOfJson(input);
      const secrets = wanted.filter((name) => stored.has(name));
      const claims = { org: org.id, pool, job, attempt, publicKey, inputDigest, reads, secrets, key };
      const token = await makeAttemptToken(org.env, claims);
      return { ...grant, token, input, input_digest: inputDigest, inline, secrets };
    }),
  );
}

const stale = () => new Problem("stale_attempt", "The attempt was cancelled, has expired or has finished. Stop it.");

export async function releaseSecrets(org: Org, attempt: Attempt): Promise<ReleasedCredential[]> {
  if ((await isRevoked(org, attempt)) || !(await queueOf(org, attempt.pool).isLive(attempt))) throw stale();
  return releaseCredentials(org, attempt.secrets ?? []);
}

export async function openChannel(org: Org, { pool, job, attempt }: Attempt, request: Request): Promise<Response> {
  const object = kindOf(job.kind).objectOf?.(org, job.owner);
  if (!object || request.headers.get("upgrade")?.toLowerCase() !== "websocket")
    throw new Problem("invalid_request", "This is a WebSocket, for the attempt of a turn or a live environment.");
  if (!(await queueOf(org, pool).isLive({ job, attempt }))) throw stale();
  const headers = { upgrade: "websocket", claim: JSON.stringify({ job, attempt }) };
  const response = await object.fetch(request.url, { headers });
  if (!response.webSocket) throw stale();
  return response;
}
