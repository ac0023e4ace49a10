import { digestOf } from "../core/encoding/digest.ts";
import { TrialInput } from "../core/evaluations/job.ts";
import { type Lease, Leases, type Report } from "../core/jobs/protocol.ts";
import { seal } from "../core/signing/envelope.ts";
import { generateSigner, type Signer } from "../core/signing/keys.ts";
import { ResultStatement } from "../core/signing/statements.ts";
import { NO_USAGE } from "../core/trials/record.ts";
import type { Connection } from "../sandbox-runner/engine/client/connection.ts";

/** Leases trials, with the test as their runner. */
export async function leaseByHand(connection: Connection, pool: string, count = 1, settings: object = {}) {
  const signers = await Promise.all(Array.from({ length: count }, generateSigner));
  const public_keys = signers.map(({ publicKey }) => publicKey);
  const json = { runner: "by-hand", pool, capabilities: ["job:trial", "job:regrade"], public_keys, ...settings };
  const { leases } = await connection.json(Leases, "/runner/leases", { json });
  return leases.map((lease, position) => ({ ...lease, signer: signers[position]! }));
}

export const LOG = { name: "agent.log", digest: await digestOf("log"), size: 3 };

/** A signed result, as a runner would make it. */
export async function reportOf(
  lease: Lease & { signer: Signer },
  reward: number,
  changes: object = {},
  artifacts = [LOG],
): Promise<Report> {
  const { task, agent } = TrialInput.parse(lease.input);
  const verdict = { status: "scored", reward, stages: [], failure_category: null, cause: null };
  const statement = ResultStatement.make([{ name: "input", digest: lease.input_digest }, ...artifacts], {
    job: lease.job,
    attempt: lease.attempt,
    runner: { name: "by-hand", version: "1" },
    started_at: new Date().toISOString(),
    duration_ms: 1,
    record: {
      task,
      agent,
      verdict,
      isolation: null,
      steps: [],
      usage: NO_USAGE,
      agent_digest: await digestOf("agent"),
      agent_version: null,
      ...changes,
    },
  });
  return { token: lease.token, envelope: await seal(statement, lease.signer), inline: { [LOG.digest]: btoa("log") } };
}
