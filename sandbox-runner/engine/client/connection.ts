import { setTimeout as sleep } from "node:timers/promises";
import type { z } from "zod";
import { backoffMs } from "../../../core/backoff.ts";
import { parseJson } from "../../../core/encoding/shapes.ts";
import { messageOf, Problem, ProblemDocument, SERVER_DISK_FULL } from "../../../core/problems.ts";
import { awakeNow } from "./awake.ts";
import { outlast } from "./outage.ts";

export interface Endpoint {
  url: string;
  apiKey: string;
}

export interface Call {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  json?: unknown;
  bytes?: Uint8Array<ArrayBuffer>;
  /** Sends `bytes` as a stream, which `fetch` does not copy twice over. It can then follow no redirect. */
  streams?: boolean;
  headers?: Record<string, string>;
  /** In place of the API key. */
  token?: string | undefined;
  signal?: AbortSignal | undefined;
  /** How long to keep trying while the server is away. */
  patienceMs?: number;
  /** A try that has had no whole answer by then counts as failed: its reply may never come. */
  answerMs?: number;
  /** For a call that is not safe to repeat, such as one that makes a key. */
  once?: boolean;
}

const PATIENCE_MS = 10_000;
const THROTTLED_PATIENCE_MS = 120_000;

const isServerFull = (error: unknown) => error instanceof Problem && error.message === SERVER_DISK_FULL;

/** Calls the API, and tries again while the server is away, failing, throttling or out of room. */
export class Connection {
  #endpoint: Endpoint;
  readonly #relocate: (() => Promise<Endpoint | null>) | undefined;

  /** `relocate` is asked after a failure: a local server may have come back on another port. */
  constructor(endpoint: Endpoint, relocate?: () => Promise<Endpoint | null>) {
    this.#endpoint = endpoint;
    this.#relocate = relocate;
  }

  get endpoint(): Endpoint {
    return this.#endpoint;
  }

  get url(): string {
    return this.#endpoint.url;
  }

  json<Schema extends z.ZodType>(schema: Schema, path: string, call: Call = {}): Promise<z.infer<Schema>> {
    return this.send(path, call, async (response) => {
      const value = parseJson(schema, await response.text());
      if (value === undefined)
        throw new Problem("invalid_request", `${this.url} did not answer ${path} as this version of Assay does.`);
      return value;
    });
  }

  /** `read` is part of the try, so a reply that breaks off half-way is asked for again. */
  send<Value>(path: string, call: Call, read: (response: Response) => Promise<Value>): Promise<Value> {
    const mayWait = !call.once && call.patienceMs !== 0;
    const causeOf = (error: unknown) => (mayWait && isServerFull(error) ? SERVER_DISK_FULL : null);
    return outlast(() => this.#patiently(path, call, read), causeOf, { signal: call.signal });
  }

  async #patiently<Value>(path: string, call: Call, read: (response: Response) => Promise<Value>): Promise<Value> {
    let deadline: number | undefined;
    for (let failures = 1; ; failures++) {
      let waitMs = backoffMs(failures, { firstMs: 100, maxMs: 2000 });
      const late = call.answerMs === undefined ? undefined : AbortSignal.timeout(call.answerMs);
      const signal = late && call.signal ? AbortSignal.any([call.signal, late]) : (late ?? call.signal);
      try {
        return await read(await this.#once(path, { ...call, signal }));
      } catch (error) {
        call.signal?.throwIfAborted();
        const isThrottled = error instanceof Problem && error.code === "rate_limited";
        const isPassing =
          error instanceof Problem ? error.toDocument().status >= 500 : error instanceof TypeError || late?.aborted;
        if ((!isPassing && !isThrottled) || isServerFull(error)) throw error;
        if (isThrottled) waitMs = Math.min((error.retryAfterSec ?? 1) * 1000, THROTTLED_PATIENCE_MS);
        deadline ??= awakeNow() + (call.patienceMs ?? (isThrottled ? THROTTLED_PATIENCE_MS : PATIENCE_MS));
        // A throttled request was not carried out, so even one that is unsafe to repeat may be sent again.
        if (awakeNow() >= deadline || (call.once && !isThrottled))
          throw error instanceof Problem ? error : this.#unreachable(error);
      }
      await sleep(waitMs, undefined, { signal: call.signal });
      this.#endpoint = (await this.#relocate?.()) ?? this.#endpoint;
    }
  }

  async #once(path: string, { method, json, bytes, streams, headers, token, signal }: Call): Promise<Response> {
    const body = json === undefined ? bytes : JSON.stringify(json);
    const streamed = streams ? bytes : undefined;
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method: method ?? (body === undefined ? "GET" : "POST"),
      headers: {
        authorization: `Bearer ${token ?? this.#endpoint.apiKey}`,
        "accept-encoding": "identity",
        ...(body !== undefined && {
          "content-type": json === undefined ? "application/octet-stream" : "application/json",
        }),
        ...(streamed && { "content-length": String(streamed.length) }),
        ...headers,
      },
      ...(streamed ? { body: ReadableStream.from([streamed]), duplex: "half" } : { body }),
      signal,
    });
    if (response.ok) return response;
    const problem = parseJson(ProblemDocument, await response.text());
    if (problem) throw Problem.from(problem);
    const isPassing = response.status >= 500 || response.status === 429;
    throw new Problem(
      isPassing ? "unavailable" : "invalid_request",
      `${this.url} answered ${response.status}, and not as Assay does.`,
    );
  }

  #unreachable(error: unknown): Problem {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    return new Problem("unavailable", `Cannot reach ${this.url}: ${messageOf(cause)}.`);
  }
}
