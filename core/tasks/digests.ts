import { Buffer } from "node:buffer";
import { canonicalStream, LazyArray } from "../encoding/canonical-stream.ts";
import { hexOf, type StreamDigester } from "../encoding/digest.ts";
import { compareText } from "../encoding/text.ts";
import { withDefaults } from "./docker-words.ts";
import { type FileSummary, newScratch, plainListing, type TaskFile, type TaskFiles, withPath } from "./files.ts";
import { modeByContent } from "./scripts.ts";
import { type EnvironmentSpec, type Folder, ORACLE_ENV, type StepSpec, type TaskSpec } from "./spec.ts";

/** Part of what is hashed, so that a later way of hashing can never collide with this one. */
const DIGEST_FORMAT = "assay-task-v1";

const DIGEST_BYTES = 32;

export async function summarize(chunks: AsyncIterable<Uint8Array>, digestStream: StreamDigester): Promise<FileSummary> {
  const head: number[] = [];
  async function* watched() {
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length && head.length < 8; at++) head.push(chunk[at] ?? 0);
      yield chunk;
    }
  }
  return { digest: await digestStream(watched()), head: new Uint8Array(head) };
}

/**
 * Stored versions and pinned suites hold these digests, so what goes into them never changes for a task that they know.
 * A setting that is added counts only where a task uses it.
 */
export class TaskDigester {
  readonly #digestStream: StreamDigester;
  /** Each summary as one short string, in a fifth of the memory. */
  readonly #known = new Map<TaskFile["read"], string>();
  readonly #scratch = newScratch();

  constructor(digestStream: StreamDigester) {
    this.#digestStream = digestStream;
  }

  /** One file at a time. */
  async read(file: TaskFile): Promise<FileSummary> {
    const known = this.#summaryOf(file);
    if (known) return known;
    const { digest, head } = await summarize(file.read(this.#scratch), this.#digestStream);
    this.#known.set(file.read, Buffer.concat([Buffer.from(hexOf(digest), "hex"), head]).toString("latin1"));
    return { digest, head };
  }

  #summaryOf(file: TaskFile): FileSummary | undefined {
    const known = file.summary ?? this.#known.get(file.read);
    if (typeof known !== "string") return known;
    const bytes = Buffer.from(known, "latin1");
    return { digest: `sha256:${bytes.toString("hex", 0, DIGEST_BYTES)}`, head: bytes.subarray(DIGEST_BYTES) };
  }

  #digestOf(value: unknown): Promise<string> {
    return this.#digestStream(canonicalStream([DIGEST_FORMAT, value]));
  }

  whole(files: TaskFiles): Promise<string> {
    return this.#digestOf(this.#listing(() => files));
  }

  async parts({ environment, steps, verbatim, stages, stepRewards, isolatedGrader }: TaskSpec) {
    const setups = steps.map(({ setup }) => this.#listing(() => plain(setup)));
    return {
      instruction: await this.#digestOf(steps.map(({ name, instruction }) => [name, instruction])),
      environment: await this.#digestOf([this.#built(environment), setups, verbatim]),
      tests: await this.#digestOf([steps.map((step) => this.#grader(step)), stages, stepRewards, isolatedGrader]),
      solution: await this.#digestOf(steps.map((step) => this.#solution(step))),
      runtime: await this.#digestOf([this.#started(environment), steps.map(({ setup }) => this.#listing(() => setup))]),
    };
  }

  /** Made only as it is hashed, so that one folder's rows at most are in memory, and never their text. */
  #listing(folder: () => Folder): LazyArray {
    return new LazyArray(() => this.#rowsOf(folder()));
  }

  async *#rowsOf(folder: Folder): AsyncGenerator<unknown[]> {
    for (const [path, entry] of [...folder].sort((a, b) => compareText(a[0], b[0]))) {
      if (entry.type === "link") yield [path, "link", entry.target];
      else if (entry.type === "dir") yield [path, "dir", "", ...(entry.mode === undefined ? [] : [entry.mode])];
      else {
        const { digest, head } = this.#summaryOf(entry) ?? (await this.read(entry));
        // A mode counts where it is not the one that the entry would have with none.
        const isPlain = entry.mode === undefined || entry.mode === modeByContent(entry.path, head);
        yield isPlain ? [path, "file", digest] : [path, "file", digest, entry.mode];
      }
    }
  }

  #built({ image, context, build, workdir, env, writtenEnv = env, source, needsImageFor }: EnvironmentSpec) {
    return {
      image,
      workdir,
      env: writtenEnv,
      // A comment moves every line, and changes nothing.
      build: build.map((step) => ({ ...step, line: 0 })),
      context: this.#listing(() => copiedOf(plain(context), build)),
      // The steps above do not say all that such a build does.
      ...(needsImageFor.some((feature) => !/docker-compose\.ya?ml\)$/.test(feature)) && {
        whole: [
          source.dockerfile?.lines.map((each) => ({ ...each, line: 0 })) ?? null,
          this.#listing(() => plain(context)),
        ],
      }),
    };
  }

  #started({ context, build, needsImageFor, source, startup, services }: EnvironmentSpec): unknown {
    const [volumes, others]: [unknown[], unknown[]] = [[], []];
    for (const volume of startup.volumes)
      volumes.push(volume.kind === "files" ? { ...volume, files: this.#listing(() => volume.files) } : volume);
    for (const { environment } of services) others.push([this.#built(environment), this.#started(environment)]);
    const starts = source.dockerfile?.lines.filter(({ keyword }) => keyword === "CMD" && startup.command === null);
    return {
      context: this.#listing(() => (needsImageFor.length > 0 ? context : copiedOf(context, build))),
      source: [source.target, source.buildArgs, source.env, starts?.map(({ text }) => text) ?? []],
      startup: { ...startup, volumes },
      services: others,
    };
  }

  #grader({ grader: { files, run, timeoutSec, env, user, separate, network, collect }, minRewards }: StepSpec) {
    return {
      files: this.#listing(() => plain(files)),
      run: run.kind === "parsed" ? { kind: run.kind, parser: run.parser } : run,
      timeoutSec,
      env: withDefaults(env),
      user,
      separate: separate && {
        environment: this.#built(separate.environment),
        artifacts: separate.artifacts.map(({ service, ...rule }) => (service === null ? rule : { ...rule, service })),
      },
      minRewards,
      ...(network.mode !== "none" && { network }),
      ...(collect.length > 0 && { collect }),
    };
  }

  #solution({ solution }: StepSpec) {
    if (!solution) return null;
    const env = Object.entries(withDefaults(solution.env)).filter(([name, value]) => ORACLE_ENV[name] !== value);
    return { files: this.#listing(() => plain(solution.files)), script: solution.script, env: Object.fromEntries(env) };
  }
}

function plain(folder: Folder): Folder {
  return plainListing(new Map([...folder].map(([path, entry]) => [path, withPath(entry, path)])));
}

/** What a build may read. A README beside a Dockerfile is no part of the environment. */
function copiedOf(context: Folder, build: EnvironmentSpec["build"]): Folder {
  const starts = build
    .flatMap((step) => (step.op === "copy" ? step.sources : []))
    .map((source) => source.split(/[*?[]/)[0] ?? "");
  return new Map([...context].filter(([path]) => starts.some((start) => path.startsWith(start))));
}
