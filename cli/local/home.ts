import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { z } from "zod";
import { parseJson } from "../../core/encoding/shapes.ts";
import { randomText } from "../../core/ids.ts";
import { messageOf, Problem } from "../../core/problems.ts";
import { generateSecretKey, loadSigner, PublishedKeys, publishKeys } from "../../core/signing/keys.ts";
import { outlast } from "../../sandbox-runner/engine/client/outage.ts";
import { errorCode, isDiskFull } from "../../sandbox-runner/engine/host/files.ts";
import { replaceFile } from "../../sandbox-runner/engine/host/replace.ts";

const Secrets = z.object({ api_key: z.string(), signing_key: z.string() });
export type Secrets = z.infer<typeof Secrets>;

const Deployments = z.record(z.string(), z.object({ ROOT_SECRET: z.string() }));

export const DaemonInfo = z.object({
  pid: z.int(),
  url: z.string(),
  version: z.string(),
  build: z.string(),
  /** Started by a command that needed it, and gone again when idle. */
  on_demand: z.boolean(),
  runner: z.object({
    state: z.enum(["none", "starting", "ready", "failed"]),
    pid: z.int().nullable(),
    problem: z.string().nullable(),
  }),
});
export type DaemonInfo = z.infer<typeof DaemonInfo>;

type FileName =
  | "server.env"
  | "deployments.json"
  | "login.json"
  | "state"
  | "restoring"
  | "tmp"
  | "secrets.json"
  | "signing-keys.json"
  | "daemon.json"
  | "daemon.lock"
  | "daemon.log"
  | "port"
  | "used"
  | "stopped";

function defaultPath(): string {
  const { ASSAY_HOME, XDG_DATA_HOME } = process.env;
  return (
    ASSAY_HOME ||
    join(XDG_DATA_HOME && isAbsolute(XDG_DATA_HOME) ? XDG_DATA_HOME : join(homedir(), ".local/share"), "assay")
  );
}

/** $ASSAY_HOME: all that a local Assay stores. */
export class Home {
  readonly path: string;

  constructor(path = defaultPath()) {
    this.path = resolve(path);
  }

  file(name: FileName): string {
    return join(this.path, name);
  }

  read<Schema extends z.ZodType>(name: FileName, schema: Schema): z.infer<Schema> | undefined {
    try {
      return parseJson(schema, readFileSync(this.file(name), "utf8"));
    } catch {
      return undefined;
    }
  }

  /** Whole or not at all, and for this user alone. */
  write(name: FileName, value: unknown, { flush = false } = {}): void {
    this.#writing(() => replaceFile(this.file(name), `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600, flush }));
  }

  /** For a file of which only the time counts. It is empty, so that a server on a full disk can still be stopped. */
  touch(name: "used" | "stopped"): void {
    this.#writing(() => writeFileSync(this.file(name), "", { mode: 0o600 }));
  }

  /** A server that fails for lack of space cannot log why, so commands look for themselves. */
  checkRoom(): void {
    if (this.isFull) throw new Problem("unavailable", this.#noRoom);
  }

  /** Tries `work` again for as long as `checkRoom` stops it. */
  withRoom<Value>(work: () => Value | Promise<Value>, { ref = true } = {}): Promise<Value> {
    return outlast(work, (error) => (messageOf(error) === this.#noRoom ? this.#noRoom : null), { ref });
  }

  get isFull(): boolean {
    return existsSync(this.path) && isDiskFull(this.path);
  }

  get #noRoom(): string {
    return `The disk that holds ${this.path} is full. Free some space.`;
  }

  #writing(write: () => void): void {
    try {
      mkdirSync(this.path, { recursive: true, mode: 0o700 });
      write();
    } catch (error) {
      if (errorCode(error) === "ENOSPC") this.checkRoom();
      throw new Problem(
        "unavailable",
        `Cannot write to ${this.path} (${messageOf(error)}). Fix that, or set ASSAY_HOME to another folder.`,
      );
    }
  }

  /** When the file was last written, or 0. */
  timeOf(name: FileName): number {
    return statSync(this.file(name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  }

  get daemon(): DaemonInfo | undefined {
    return this.read("daemon.json", DaemonInfo);
  }

  get apiKey(): string {
    return this.read("secrets.json", Secrets)?.api_key ?? "";
  }

  /** That of the local server, once it has one. */
  get rootSecret(): string | undefined {
    return this.read("secrets.json", Secrets)?.signing_key;
  }

  /** Those that `npm run deploy` made from this home, by name. */
  get deployments(): z.infer<typeof Deployments> {
    const file = this.file("deployments.json");
    const deployments = existsSync(file) ? this.read("deployments.json", Deployments) : {};
    if (!deployments) throw new Problem("unavailable", `${file} is damaged. Restore it from your backup.`);
    return deployments;
  }

  /** The public keys that `assay verify` trusts. */
  get trustedKeys(): string[] {
    return this.read("signing-keys.json", PublishedKeys)?.keys.map(({ public_key }) => public_key) ?? [];
  }

  /** Only for the holder of the daemon's lock. */
  async ensureSecrets(): Promise<Secrets> {
    if (!existsSync(this.file("secrets.json"))) {
      this.write(
        "secrets.json",
        { api_key: `assay_${randomText(40)}`, signing_key: await generateSecretKey() },
        { flush: true },
      );
    }
    const secrets = this.read("secrets.json", Secrets);
    if (!secrets)
      throw new Problem(
        "unavailable",
        `${this.file("secrets.json")} is damaged. Restore it, or remove it to get new keys.`,
      );
    const { publicKey } = await loadSigner(secrets.signing_key);
    if (!this.trustedKeys.includes(publicKey)) {
      this.write("signing-keys.json", await publishKeys([...this.trustedKeys, publicKey]), { flush: true });
    }
    return secrets;
  }
}
