import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { startApi } from "./api.ts";
import { ROOT } from "./cli.ts";
import { Internet } from "./internet.ts";
import { Firewall, startInMicroVm } from "./microvm.ts";

type Operation = "create" | "get" | "list" | "command" | "stdin" | "stop" | "delete";

/** `lost` does the work and drops the connection in place of the reply. */
export type Fault = { status: number; retryAfter?: number } | "lost";

export interface Vm {
  /** The body of the call that made it. */
  request: any;
  status: "running" | "stopped";
  isDeleted: boolean;
  firewall: Firewall;
  commands: Command[];
  /** All that its commands printed, which Vercel keeps and shows. */
  log: string;
}

interface Command {
  /** The body of the call that started it. */
  request: any;
  input: string;
  isClosed: boolean;
  process?: ChildProcess;
}

const ROUTES: [Operation, string, RegExp][] = [
  ["create", "POST", /^\/v3\/sandboxes$/],
  ["list", "GET", /^\/v2\/sandboxes$/],
  ["command", "POST", /^\/v2\/sandboxes\/sessions\/sbx_([^/]+)\/cmd$/],
  ["stdin", "POST", /^\/v2\/sandboxes\/sessions\/sbx_([^/]+)\/cmd\/cmd_(\d+)\/stdin$/],
  ["stop", "POST", /^\/v2\/sandboxes\/sessions\/sbx_([^/]+)\/stop$/],
  ["get", "GET", /^\/v2\/sandboxes\/([^/]+)$/],
  ["delete", "DELETE", /^\/v2\/sandboxes\/([^/]+)$/],
];
const ACCOUNT = { VERCEL_TOKEN: "vercel-test-token", VERCEL_TEAM_ID: "team_test", VERCEL_PROJECT_ID: "prj_test" };

type Reply = [status: number, body: object];
const refuse = (status: number, code: string): Reply => [status, { error: { code, message: code } }];

function shapesOf({ request, status }: Vm) {
  const { name, persistent = true, tags, image, timeout } = request;
  const shared = { status, timeout, vcpus: 2, memory: 4096, region: "iad1", createdAt: 1, updatedAt: 1, cwd: "/" };
  return {
    sandbox: { ...shared, name, persistent, tags, image, currentSessionId: `sbx_${name}` },
    session: { ...shared, id: `sbx_${name}`, requestedAt: 1 },
    routes: [],
  };
}

function commandOf(vm: Vm, index: number) {
  const { command: name, args } = vm.commands[index]!.request;
  const sessionId = shapesOf(vm).session.id;
  return { command: { id: `cmd_${index}`, name, args, cwd: "/", sessionId, exitCode: null, startedAt: 1 } };
}

/** Undefined until the microVM has been given it. */
export function bootTokenOf(vm: Vm | undefined): string | undefined {
  const input = vm?.commands.find(({ isClosed }) => isClosed)?.input;
  return input && JSON.parse(input).token;
}

/**
 * The part of Vercel's Sandbox API that Assay calls, in the shapes that the SDK checks. `assay` really runs in each
 * microVM, which reaches only those servers of `internet` that its firewall lets it.
 */
export class VercelStandIn {
  readonly vms: Vm[] = [];
  /** Each call of an operation takes the first of these. */
  readonly faults: Record<Operation, Fault[]> = {
    create: [],
    get: [],
    list: [],
    command: [],
    stdin: [],
    stop: [],
    delete: [],
  };
  readonly internet = new Internet();
  /** When false, commands are accepted and nothing runs. */
  executes = true;
  /** Variables that every process on the machine has, as from /etc/environment. */
  env: Record<string, string> = {};
  mostAtOnce = 0;
  readonly server = createServer((request, response) => void this.#serve(request, response));

  get running(): Vm[] {
    return this.vms.filter(({ status }) => status === "running");
  }

  add(request: any): Vm {
    const firewall = new Firewall(request.networkPolicy, this.internet);
    const vm: Vm = { request, status: "running", isDeleted: false, firewall, commands: [], log: "" };
    this.vms.push(vm);
    this.mostAtOnce = Math.max(this.mostAtOnce, this.running.length);
    return vm;
  }

  /** As a power cut would: the runner gets no time to say anything. */
  halt(vm: Vm): void {
    vm.status = "stopped";
    for (const { process } of vm.commands) process?.kill("SIGKILL");
  }

  /** What a program prints that runs in the microVM itself, outside every sandbox. */
  async outputIn({ firewall }: Vm, argv: string[]): Promise<string> {
    const child = await startInMicroVm(argv, {}, { firewall, internet: this.internet });
    return (await Promise.all([text(child.stdout!), text(child.stderr!)])).join("");
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(request.url ?? "", "http://vercel");
    const body = JSON.parse((await text(request)) || "{}");
    const [operation, , pattern] =
      ROUTES.find(([, method, path]) => method === request.method && path.test(url.pathname)) ?? [];
    const isKnown =
      request.headers.authorization === `Bearer ${ACCOUNT.VERCEL_TOKEN}` &&
      url.searchParams.get("teamId") === ACCOUNT.VERCEL_TEAM_ID;
    const fault = operation && this.faults[operation].shift();
    let reply: Reply;
    if (!isKnown) reply = refuse(403, "forbidden");
    else if (!operation) reply = refuse(400, "unknown_route");
    else if (typeof fault === "object") reply = refuse(fault.status, "fault");
    else reply = await this.#answer(operation, pattern?.exec(url.pathname)?.slice(1) ?? [], body, url.searchParams);
    if (fault === "lost") return void response.destroy();
    const headers = {
      "content-type": "application/json",
      ...(fault?.retryAfter && { "retry-after": fault.retryAfter }),
    };
    response.writeHead(reply[0], headers).end(JSON.stringify(reply[1]));
  }

  async #answer(operation: Operation, path: string[], body: any, query: URLSearchParams): Promise<Reply> {
    const [name = body.name, command] = path;
    const listed = this.vms.filter(({ isDeleted }) => !isDeleted);
    const vm = listed.find(({ request }) => request.name === name);
    if (operation === "create") return vm ? refuse(409, "name_taken") : [200, shapesOf(this.add(body))];
    if (operation === "list") {
      const [key = "", value] = query.get("tags")?.split(":") ?? [];
      const all = listed.filter(({ request }) => request.tags?.[key] === value).map((each) => shapesOf(each).sandbox);
      // Pages are small, so that the caller has to follow them.
      const from = Number(query.get("cursor"));
      const next = from + 2 < all.length ? String(from + 2) : null;
      return [200, { sandboxes: all.slice(from, from + 2), pagination: { count: all.length, next } }];
    }
    if (!vm) return refuse(404, "not_found");
    if (["command", "stdin"].includes(operation) && vm.status !== "running") return refuse(410, "sandbox_stopped");
    if (operation === "command") return this.#run(vm, body);
    if (operation === "stdin") return this.#write(vm, Number(command), body);
    if (operation === "get" && query.get("resume") !== "false") vm.status = "running";
    if (operation === "stop") this.halt(vm);
    if (operation === "delete") vm.isDeleted = true;
    return [200, shapesOf(vm)];
  }

  async #run(vm: Vm, request: any): Promise<Reply> {
    if (request.command !== "assay" || request.wait) return refuse(400, "bad_command");
    const command: Command = { request, input: "", isClosed: false };
    const index = vm.commands.push(command) - 1;
    if (this.executes) {
      // As an image does that keeps sudo's own default, `env_reset`.
      const env = { ...this.env, ...(!request.sudo && request.env) };
      const argv = [process.execPath, join(ROOT, "bin/assay.js"), ...request.args];
      const child = await startInMicroVm(argv, env, { firewall: vm.firewall, internet: this.internet });
      for (const output of [child.stdout, child.stderr]) output?.on("data", (chunk) => (vm.log += chunk));
      child.stderr?.pipe(process.stderr, { end: false });
      if (!request.attachStdin) child.stdin?.end();
      if (vm.status !== "running") child.kill("SIGKILL");
      command.process = child;
    }
    return [200, commandOf(vm, index)];
  }

  /** Bytes that are sent again, at an offset that has been written, count once. */
  #write(vm: Vm, index: number, { data = "", offset, close }: any): Reply {
    const command = vm.commands[index];
    if (!command?.request.attachStdin) return refuse(400, "stdin_not_attached");
    const fresh = atob(data).slice(command.input.length - (offset ?? command.input.length));
    command.input += fresh;
    if (!command.isClosed) command.process?.stdin?.[close ? "end" : "write"](Buffer.from(fresh, "latin1"));
    command.isClosed ||= Boolean(close);
    return [200, { ...commandOf(vm, index), bytesWritten: command.input.length }];
  }
}

/** The Worker with Vercel's credentials set, and no runner. Its microVMs know it as https://assay.example. */
export async function startHosted(vars: Record<string, string> = {}) {
  const vercel = new VercelStandIn();
  await once(vercel.server.listen(0, "127.0.0.1"), "listening");
  const VERCEL_API_URL = `http://127.0.0.1:${(vercel.server.address() as AddressInfo).port}`;
  const settings = { VERCEL_API_URL, PUBLIC_URL: "https://assay.example", MICROVM_ORGS: "*", MICROVM_BACKOFF_MS: "10" };
  const api = await startApi({ ...ACCOUNT, ...settings, ...vars });
  vercel.internet.serve("assay.example", api.url);
  const stop = async () => {
    await api.stop();
    for (const vm of vercel.running) vercel.halt(vm);
    vercel.server.close();
  };
  return { ...api, vercel, stop };
}
