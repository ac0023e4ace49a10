import { fromUtf8 } from "../../../core/encoding/bytes.ts";
import { clip } from "../../../core/encoding/text.ts";
import { type Preparation, SETUP_LOG_LIMITS, type SetupCommand } from "../../../core/environments/setup.ts";
import type { Toolchain } from "../../../core/environments/toolchains.ts";
import { messageOf } from "../../../core/problems.ts";
import { HOST_LIMITS, type HostReached } from "../../../core/trials/hosts.ts";
import type { CheckRun } from "../contracts/checks.ts";

/** What a layer keeps of how it was made. */
export type Making = Pick<Preparation, "commands" | "hosts">;

/** The record of one attempt to prepare an environment. */
export class Progress {
  readonly record: Preparation;
  readonly #onChange: () => void;
  #hasRecalled = false;

  constructor(of: Preparation["of"], toolchain: Toolchain | null, onChange: () => void) {
    const [origin = null, image = null] = [toolchain?.origin, toolchain?.source.prebuilt].map(
      (name) => name && clip(name, 500),
    );
    this.record = { of, origin, image, status: "running", failure: null, commands: [], hosts: [] };
    this.#onChange = onChange;
  }

  /** A build goes on only if its last step has passed. */
  start(command: string): void {
    this.pass();
    const unknown = { exit_code: null, duration_ms: null, output: "", is_cut: false };
    this.#add([{ command: clip(command, SETUP_LOG_LIMITS.loggedCommandChars), status: "running", ...unknown }]);
    this.#onChange();
  }

  /** The step of a build that is under way, if one is. */
  pass(): void {
    this.#settle("passed");
  }

  /** By the command that was started last. */
  printed(output: Uint8Array<ArrayBuffer>): void {
    this.#amend({ output: fromUtf8(output) });
  }

  ran({ passed, run: { exit_code, duration_ms }, output }: CheckRun): void {
    this.#amend({ status: passed ? "passed" : "failed", exit_code, duration_ms, output: fromUtf8(output) });
  }

  reached(hosts: HostReached[]): void {
    this.record.hosts = [...this.record.hosts, ...hosts].slice(0, HOST_LIMITS.listed);
  }

  recall({ commands, hosts }: Making): void {
    this.#hasRecalled = true;
    this.#add(commands.map((command) => ({ ...command, status: "cached" })));
    this.reached(hosts);
  }

  succeed(): void {
    const { commands, origin } = this.record;
    const hasRun = commands.some(({ status }) => status !== "cached");
    this.record.status = hasRun ? "prepared" : this.#hasRecalled || origin !== null ? "cached" : "ready";
    this.#onChange();
  }

  fail(error: unknown, wasStopped = false): void {
    const status = wasStopped ? "cancelled" : "failed";
    this.#settle(status);
    Object.assign(this.record, { status, failure: wasStopped ? null : clip(messageOf(error), 2000) });
    this.#onChange();
  }

  #settle(status: SetupCommand["status"]): void {
    if (this.record.commands.at(-1)?.status === "running") this.#amend({ status });
  }

  #amend(change: Partial<SetupCommand>): void {
    const last = this.record.commands.pop();
    if (last) this.#add([{ ...last, ...change }]);
  }

  /** Earlier commands and their output make room, since a set-up fails at its end. */
  #add(added: SetupCommand[]): void {
    let room: number = SETUP_LOG_LIMITS.loggedOutputChars;
    const fit = (command: SetupCommand): SetupCommand => {
      const extra = Math.max(command.output.length - room, 0);
      room -= command.output.length - extra;
      return extra > 0 ? { ...command, output: command.output.slice(extra).toWellFormed(), is_cut: true } : command;
    };
    const latest = [...this.record.commands, ...added].slice(-SETUP_LOG_LIMITS.loggedCommands);
    this.record.commands = latest.toReversed().map(fit).toReversed();
  }
}

/** Every attempt of one job. */
export class SetupLog {
  readonly #all: Progress[] = [];
  readonly #onChange: () => void;

  constructor(onChange = () => {}) {
    this.#onChange = onChange;
  }

  get preparations(): Preparation[] {
    return this.#all.slice(-SETUP_LOG_LIMITS.loggedPreparations).map(({ record }) => structuredClone(record));
  }

  begin(of: Preparation["of"], toolchain: Toolchain | null): Progress {
    const progress = new Progress(of, toolchain, this.#onChange);
    this.#all.push(progress);
    return progress;
  }
}
