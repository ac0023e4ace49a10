import { clip } from "../../../core/encoding/text.ts";
import { BootLease, HeartbeatReply } from "../../../core/jobs/protocol.ts";
import { messageOf } from "../../../core/problems.ts";
import { generateSigner } from "../../../core/signing/keys.ts";
import type { Connection } from "../client/connection.ts";
import type { ClaimedJob } from "./runner.ts";

const PATIENCE_MS = 60_000;
const ANSWER_MS = 10_000;

export type Booted = ClaimedJob & Omit<BootLease, "lease">;

/**
 * Does the job that this microVM was started for. The connection's key is the boot token. `work` calls `claim` once it is
 * ready to send heartbeats.
 */
export async function withBootLease(
  connection: Connection,
  work: (claim: () => Promise<Booted>) => Promise<void>,
): Promise<void> {
  const signer = await generateSigner();
  let claimed: Promise<Booted> | undefined;
  const call = { json: { public_key: signer.publicKey, confirms: true }, patienceMs: PATIENCE_MS, answerMs: ANSWER_MS };
  const claim = () =>
    (claimed ??= connection.json(BootLease, "/runner/boot", call).then((boot) => ({ ...boot, signer })));
  /** It changes nothing once the attempt has ended. Otherwise the job need not wait for its lease to run out. */
  const handBack = async (why: string, unspent: boolean) => {
    const { token } = (await claim()).lease;
    const json = { tokens: [token], release: "failed", unspent, cause: clip(why, 400) };
    await connection.json(HeartbeatReply, "/runner/heartbeats", { json, token });
  };
  try {
    await work(claim);
  } catch (error) {
    await handBack(`The last microVM could not run it: ${messageOf(error)}`, !claimed).catch(() => {});
    throw error;
  }
  await handBack("The runner image cannot do this kind of job. Publish the image of this version of Assay.", true);
}
