import { EventSourceParserStream } from "eventsource-parser/stream";
import { type Evaluation, isFinished } from "../../core/evaluations/evaluation.ts";
import { ProgressEvent } from "../../core/evaluations/progress.ts";
import { Problem } from "../../core/problems.ts";
import { PublishedKeys } from "../../core/signing/keys.ts";
import type { TaskVersion } from "../../core/tasks/version.ts";
import { Connection, type Endpoint } from "../../sandbox-runner/engine/client/connection.ts";
import { Assignments } from "../client/assignments.ts";
import { Client as Evaluations } from "../client/client.ts";
import { Credentials } from "../client/credentials.ts";
import { Experiments } from "../client/experiments.ts";
import { Loops } from "../client/loops.ts";
import { OrgClient } from "../client/org.ts";
import { Pools } from "../client/pools.ts";
import { Models, Repositories } from "../client/presets.ts";
import { ProjectClient } from "../client/projects.ts";
import { Reviews } from "../client/reviews.ts";
import { Sessions } from "../client/sessions.ts";
import { Sweeps } from "../client/sweeps.ts";
import { Webhooks } from "../client/webhooks.ts";

export interface WaitOptions {
  /** Stops the waiting, and not the evaluation. `AbortSignal.timeout(ms)` makes a time limit. */
  signal?: AbortSignal;
  onProgress?: (evaluation: Evaluation) => void;
}

const PATIENCE_MS = 60_000;

function endpointOf({ url = process.env.ASSAY_URL, apiKey = process.env.ASSAY_API_KEY }: Partial<Endpoint>): Endpoint {
  if (!url || !/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new Problem("invalid_request", "url: give an http or https URL, or set ASSAY_URL.", ["url"]);
  if (!apiKey || !/^[!-~]+$/.test(apiKey.trim()))
    throw new Problem("invalid_request", "apiKey: give an API key, or set ASSAY_API_KEY.", ["apiKey"]);
  return { url: url.replace(/(\/(api\/)?v1)?\/*$/, ""), apiKey: apiKey.trim() };
}

/** The whole API, for other programs. */
export class Client extends Evaluations {
  readonly assignments: Assignments = new Assignments(this.connection);
  readonly experiments: Experiments = new Experiments(this.connection);
  readonly models: Models = new Models(this.connection);
  readonly repositories: Repositories = new Repositories(this.connection);
  readonly pools: Pools = new Pools(this.connection);
  readonly webhooks: Webhooks = new Webhooks(this.connection);
  readonly org: OrgClient = new OrgClient(this.connection);
  readonly projects: ProjectClient = new ProjectClient(this.connection);
  readonly sessions: Sessions = new Sessions(this.connection);
  readonly loops: Loops = new Loops(this.connection);
  readonly reviews: Reviews = new Reviews(this.connection);
  readonly sweeps: Sweeps = new Sweeps(this.connection);
  readonly credentials: Credentials = new Credentials(this.connection);

  /** The defaults are ASSAY_URL and ASSAY_API_KEY. */
  constructor(endpoint: Partial<Endpoint> = {}) {
    super(new Connection(endpointOf(endpoint)));
  }

  /** `path` is a task's folder, its ZIP or a catalog key. Nothing is sent that the server already has. */
  async uploadTask(path: string, options: { project?: string } = {}): Promise<TaskVersion> {
    const [version, ...others] = await this.uploadTasks([path], options);
    if (version && others.length === 0) return version;
    throw new Problem("invalid_request", `${path} holds several tasks. Use uploadTasks.`);
  }

  async uploadTasks(paths: readonly string[], { project }: { project?: string } = {}): Promise<TaskVersion[]> {
    const [{ loadTasks }, { pushTasks }] = await Promise.all([
      import("../../sandbox-runner/engine/task-files/load.ts"),
      import("../tasks/push.ts"),
    ]);
    return pushTasks(this, await loadTasks(paths), project);
  }

  /** Writes the signed evidence to an empty folder, as `assay export` does. */
  async export(id: string, folder: string): Promise<void> {
    await (await import("../exports/write.ts")).writeExport(this, id, folder);
  }

  /** The present key first. Save them: keys that come with a result prove less than keys that you already had. */
  async signingKeys(): Promise<string[]> {
    return (await this.connection.json(PublishedKeys, "/signing-keys")).keys.map(({ public_key }) => public_key);
  }

  /** Each finished trial once, and the evaluation when it changes, until its end. A broken stream is resumed. */
  async *events(id: string, { signal }: Pick<WaitOptions, "signal"> = {}): AsyncGenerator<ProgressEvent> {
    const path = `/evaluations/${encodeURIComponent(id)}/events`;
    const headers: Record<string, string> = {};
    for (;;) {
      const call = { headers, signal, patienceMs: PATIENCE_MS };
      const { body } = await this.connection.send(path, call, async (response) => response);
      try {
        for await (const message of body
          ?.pipeThrough(new TextDecoderStream())
          .pipeThrough(new EventSourceParserStream()) ?? []) {
          if (message.id) headers["last-event-id"] = message.id;
          // A later server may have more kinds of event.
          if (message.event !== "trial" && message.event !== "progress") continue;
          const event = ProgressEvent.parse({ type: message.event, data: JSON.parse(message.data) });
          yield event;
          if (event.type === "progress" && isFinished(event.data)) return;
        }
      } catch (error) {
        if (!(error instanceof TypeError)) throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, 250));
    }
  }

  /** Resolves when the evaluation is completed or cancelled. */
  async wait(id: string, { onProgress, ...options }: WaitOptions = {}): Promise<Evaluation> {
    let latest: Evaluation | undefined;
    for await (const { type, data } of this.events(id, options)) {
      if (type !== "progress") continue;
      latest = data;
      onProgress?.(data);
    }
    return latest ?? this.evaluation(id);
  }
}
