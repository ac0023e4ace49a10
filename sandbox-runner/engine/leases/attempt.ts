import type { ReleasedCredential } from "../../../core/credentials/credential.ts";
import { fromBase64, toBase64 } from "../../../core/encoding/bytes.ts";
import { clip } from "../../../core/encoding/text.ts";
import { type Draw, Drawn, type InlineBlobs, type Lease, Secrets } from "../../../core/jobs/protocol.ts";
import { LIMITS } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import type { Artifact } from "../../../core/signing/statements.ts";
import { NoVerdictError } from "../../../core/trials/verdict.ts";
import { type Blob, downloadBlob, uploadBlob } from "../client/blobs.ts";
import type { Connection } from "../client/connection.ts";
import { currentOutage } from "../client/outage.ts";
import type { Sandboxes } from "../sandbox/workspace.ts";
import { Workspace } from "../sandbox/workspace.ts";
import type { Slot } from "../scheduler/slot.ts";
import { Mask } from "./mask.ts";

/** Longer than a lease, which outlasts a server's restart. Its loss ends the wait sooner. */
const PATIENCE_MS = 60_000;

/** One lease on a job, as the code for its kind sees it: its input, its sandboxes and its artifacts. */
export class Attempt {
  readonly lease: Lease;
  readonly signal: AbortSignal;
  readonly workspace: Workspace;
  readonly artifacts: Artifact[] = [];
  /** Small artifacts, which travel with the result. */
  readonly inline: InlineBlobs = {};
  /** Why the server refused an artifact, by its name. */
  readonly refused = new Map<string, string>();
  /** Set before anything that costs money can happen. Until then, a job that is handed back is charged nothing. */
  maySpend = false;
  /** Its share of the machine. An interactive job has none. */
  slot: Slot | undefined;
  readonly #connection: Connection;
  #inlineBytes = 0;
  #activity: string | undefined;
  #mask = new Mask([]);

  constructor(connection: Connection, sandboxes: Sandboxes, lease: Lease, signal: AbortSignal) {
    this.#connection = connection;
    this.lease = lease;
    this.signal = signal;
    this.workspace = new Workspace(sandboxes, signal);
  }

  /** Says what the job is doing now, for whoever watches. Only the latest line travels, with the next heartbeat. */
  announce(line: string): void {
    this.#activity = clip(this.#mask.text(line).replace(/\s+/g, " ").trim(), LIMITS.activityChars);
  }

  get activity(): string | undefined {
    return currentOutage()?.slice(-LIMITS.activityChars) ?? this.#activity;
  }

  /** From now on, no artifact and no announced line shows these values. */
  conceal(secrets: readonly string[]): void {
    this.#mask = new Mask([...this.#mask.secrets, ...secrets]);
  }

  /** For what leaves the runner by another way, such as the record. */
  get mask(): Mask {
    return this.#mask;
  }

  /** Those of the credentials that the job names which its org has. They stay in this process, and out of every sandbox. */
  async secrets(): Promise<ReleasedCredential[]> {
    if (this.lease.secrets.length === 0) return [];
    return (await this.#connection.json(Secrets, "/runner/secrets", { method: "POST", ...this.#as })).credentials;
  }

  readonly draw = (json: Draw): Promise<Drawn> => this.#connection.json(Drawn, "/runner/draws", { json, ...this.#as });

  download(digest: string, file: string): Promise<void> {
    return downloadBlob(this.#connection, digest, file, this.#as);
  }

  /** One of the job's inputs. */
  async fetch({ digest, size }: Artifact, newFile = this.workspace.newFile): Promise<Blob> {
    const inline = this.lease.inline[digest];
    const bytes = inline === undefined ? null : fromBase64(inline);
    if (bytes) return { digest, size, bytes };
    const file = newFile();
    await this.download(digest, file);
    return { digest, size, file };
  }

  /** For what the job cannot do without. A refusal ends it, since another attempt would only meet the same. */
  async upload(blob: Blob): Promise<void> {
    const refusal = await this.#tryUpload(blob);
    if (refusal !== null)
      throw new NoVerdictError("upload_refused", `The server refused to store its files. ${refusal}`);
  }

  async #tryUpload(blob: Blob): Promise<string | null> {
    try {
      await uploadBlob(this.#connection, blob, this.#as);
      return null;
    } catch (error) {
      if (error instanceof Problem && ["quota_exceeded", "too_large"].includes(error.code)) return error.message;
      throw error;
    }
  }

  /** One that is refused is left out, and the job goes on: an agent must not escape its score by writing too much. */
  async attach(name: string, plain: Blob): Promise<void> {
    const blob = await this.#mask.blob(plain, this.workspace.newFile);
    const { digest, size } = blob;
    const fits = size <= LIMITS.inlineArtifactBytes && this.#inlineBytes + size <= LIMITS.inlineResultBytes;
    if ("bytes" in blob && fits) {
      this.inline[digest] = toBase64(blob.bytes);
      this.#inlineBytes += size;
    } else {
      const refusal = await this.#tryUpload(blob);
      if (refusal !== null) return void this.refused.set(name, refusal);
    }
    this.artifacts.push({ name, digest, size });
  }

  /** Lists an artifact that the control plane already has, or that came with the lease. */
  carry(artifact: Artifact): void {
    const inline = this.lease.inline[artifact.digest];
    if (inline !== undefined) {
      this.inline[artifact.digest] = inline;
      this.#inlineBytes += artifact.size;
    }
    this.artifacts.push(artifact);
  }

  get #as() {
    return { token: this.lease.token, signal: this.signal, patienceMs: PATIENCE_MS };
  }
}

/** Does one kind of job, and returns the record to sign. It throws only for a fault that a retry may not meet. */
export type JobHandler = (attempt: Attempt) => Promise<unknown>;
