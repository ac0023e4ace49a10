import type { Sandbox } from "@vercel/sandbox";
import { digestOf, hexOf } from "../../../core/encoding/digest.ts";
import type { BootOrder } from "../../../core/runners/microvm.ts";
import manifest from "../../../package.json" with { type: "json" };
import type { Env } from "../../platform/env.ts";
import { secretFor } from "../../platform/signing/secrets.ts";
import type { Refusal } from "./outage.ts";
import type { NetworkPolicy } from "./policy.ts";
import type { MicroVmSettings } from "./schemas.ts";

const CALL_MS = 60_000;
const ENDED = ["stopped", "failed", "aborted"];

/** The SDK is large, and most requests never need it. */
const sdk = async () => (await import("@vercel/sandbox")).Sandbox;

/** Undefined for an error that did not come with an answer of the API. */
function responseOf(error: unknown): Response | undefined {
  return error instanceof Error && "response" in error && error.response instanceof Response
    ? error.response
    : undefined;
}

export function refusalOf(error: unknown, startedAt: number): Refusal {
  const response = responseOf(error);
  const retryAfterMs = (Number(response?.headers.get("retry-after")) || 0) * 1000;
  return { status: response && !response.ok ? response.status : null, retryAfterMs, startedAt };
}

/** This deployment's microVMs at Vercel. Every call is safe to repeat. */
export class Vercel {
  readonly #env: Env;
  readonly #settings: MicroVmSettings;

  constructor(env: Env, settings: MicroVmSettings) {
    this.#env = env;
    this.#settings = settings;
  }

  async start(name: string, networkPolicy: NetworkPolicy, token: string): Promise<void> {
    const { MICROVM_IMAGE, MICROVM_REGISTRIES, MICROVM_TIMEOUT_MS, MICROVM_VCPUS, PUBLIC_URL } = this.#settings;
    const request = {
      name,
      image: MICROVM_IMAGE ?? `assay-runner:${manifest.version}`,
      // The defaults are a sandbox that keeps its files and has the whole network.
      persistent: false,
      networkPolicy,
      timeout: MICROVM_TIMEOUT_MS,
      resources: { vcpus: MICROVM_VCPUS },
      tags: await this.#tags(),
    };
    const sandbox = await (await sdk()).create({ ...request, ...this.#call }).catch(async (error: unknown) => {
      // The SDK repeats a create whose reply was lost, and is then told that the name is taken.
      const made = responseOf(error)?.status === 429 ? null : await this.#find(name).catch(() => null);
      if (!made) throw error;
      return made;
    });
    // A sandbox's own methods would resume one that has stopped, and a command that is waited for keeps all its output.
    const runner = await sandbox.currentSession().runCommand({
      cmd: "assay",
      args: ["runner", "--boot"],
      sudo: true,
      stdin: true,
      detached: true,
      signal: this.#call.signal,
    });
    const order: BootOrder = { url: PUBLIC_URL, token, registries: MICROVM_REGISTRIES };
    await runner.writeStdin(JSON.stringify(order), { abortSignal: this.#call.signal });
    await runner.closeStdin({ abortSignal: this.#call.signal });
  }

  async stop(name: string): Promise<void> {
    const sandbox = await this.#find(name);
    if (!sandbox) return;
    const session = sandbox.currentSession();
    if (!ENDED.includes(session.status)) await session.stop({ signal: this.#call.signal });
    // It costs nothing now, and the sweep removes a record that is left.
    await sandbox.delete({ signal: this.#call.signal }).catch(() => {});
  }

  /** Those that still run come first. */
  async names(atMost: number): Promise<string[]> {
    const found = [];
    for await (const each of await (await sdk()).list({ tags: await this.#tags(), limit: 50, ...this.#call })) {
      if (found.push(each) >= atMost) break;
    }
    const hasEnded = ({ status }: { status: string }) => Number(ENDED.includes(status));
    return found.toSorted((a, b) => hasEnded(a) - hasEnded(b)).map(({ name }) => name);
  }

  async #find(name: string): Promise<Sandbox | null> {
    try {
      return await (await sdk()).get({ name, resume: false, ...this.#call });
    } catch (error) {
      if ([404, 410].includes(responseOf(error)?.status ?? 0)) return null;
      throw error;
    }
  }

  /** Two deployments may share a Vercel project, and must not sweep each other's microVMs. */
  async #tags() {
    return { assay: hexOf(await digestOf(await secretFor(this.#env, "microvm tag"))).slice(0, 20) };
  }

  get #call() {
    const { VERCEL_TOKEN: token, VERCEL_TEAM_ID: teamId, VERCEL_PROJECT_ID: projectId } = this.#settings;
    // Its own fetch is Node's, which a Worker does not have.
    const send: typeof fetch = (input, init) => {
      const url = new URL(input instanceof Request ? input.url : input);
      return fetch(new URL(url.pathname + url.search, this.#settings.VERCEL_API_URL ?? url), init);
    };
    return { token, teamId, projectId, fetch: send, signal: AbortSignal.timeout(CALL_MS) };
  }
}
