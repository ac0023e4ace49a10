import { isIP, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { NetworkRule } from "../../../core/tasks/spec.ts";
import type { HostReached, NetworkPhase } from "../../../core/trials/hosts.ts";
import type { Downloads } from "../downloads/downloads.ts";
import { dialDirect, dialThrough, dialUpstream, secured, splice } from "./dial.ts";
import { type Finding, repliesTo, replyTo } from "./dns.ts";
import { HostLog } from "./host-log.ts";
import { type Asked, isGranted, parseAuthority, Refused, type Target } from "./hosts.ts";
import type { Cached, HttpProxy, Outbound } from "./http-proxy.ts";
import type { Site, Trusted } from "./intercept.ts";
import { NETWORK_LIMITS } from "./limits.ts";
import { ownAddresses } from "./machine.ts";
import { Names, type Resolver } from "./names.ts";
import { type OperatorNetwork, operatorNetwork } from "./operator.ts";
import { Policy } from "./policy.ts";
import { speaksHttp, type Upstream } from "./proxies.ts";

export interface EgressOptions {
  signal: AbortSignal;
  /** Kept out of the log, where a sandbox could put one as a host's name. */
  secrets?: string[];
  /** Used only while a grader runs. */
  downloads?: Downloads | undefined;
  operator?: Pick<OperatorNetwork, "proxies" | "mirrors">;
  resolve?: Resolver;
  ownAddresses?: () => string[];
}

/** A connection outwards, from the moment that it is asked for. */
interface Outward {
  client: Duplex;
  target: Target;
  /** Null until they are checked, and empty if only the operator's proxy knows them. */
  addresses: string[] | null;
  cut: AbortController;
}

/** The one way out of an attempt's or a build's sandboxes. It applies the policy, and records the hosts. */
export class Egress {
  readonly #options: EgressOptions;
  readonly #names: Names;
  readonly #log: HostLog;
  readonly #clients = new Set<Duplex>();
  readonly #outward = new Set<Outward>();
  readonly #trusted = new WeakMap<Duplex, Trusted>();
  /** A grader's connections that were counted before they were taken over, and not again as each request is dialled. */
  readonly #counted = new WeakSet<Duplex>();
  /** Whether the runner could verify each server's certificate. */
  readonly #verified = new Map<string, boolean>();
  #policy = new Policy({ mode: "none" }, [], []);
  #phase: NetworkPhase = "setup";
  #http: Promise<HttpProxy> | undefined;
  #closed = false;

  constructor(options: EgressOptions) {
    this.#options = options;
    this.#names = new Names(options.resolve);
    this.#log = new HostLog(options.secrets ?? []);
    if (options.signal.aborted) this.close();
    else options.signal.addEventListener("abort", this.close);
  }

  /** The policy from now on. Open connections that it refuses are cut. `granted` is as for `--allow-host`. */
  allow(rule: NetworkRule, granted: string[], phase: NetworkPhase): void {
    this.#policy = new Policy(rule, granted, rule.mode === "none" ? [] : this.#operator.mirrors);
    this.#phase = phase;
    for (const { client, target, addresses, cut } of this.#outward) {
      const reason = this.#policy.refusesName(target) ?? (addresses && this.#refusesAny(target, addresses));
      if (reason === null) continue;
      this.#log.add(target, phase, reason);
      cut.abort();
      client.destroy();
    }
  }

  /** A client that speaks the HTTP proxy protocol. */
  accept(connection: Duplex, trusted?: Trusted): void {
    if (trusted) this.#trusted.set(connection, trusted);
    if (this.#admit(connection)) this.#serve(connection).catch(() => connection.destroy());
  }

  /** A redirected connection, with the address that it was aimed at. It is destroyed if it is refused. */
  carry(connection: Duplex, address: string, port: number, trusted?: Trusted): void {
    if (trusted) this.#trusted.set(connection, trusted);
    const target = { host: address, port };
    if (this.#admit(connection, target)) this.#carry(connection, target, () => {}).catch(() => connection.destroy());
  }

  /** The reply to a DNS query, or null if there should be none. `local` gives the address of a task's own service. */
  async answer(query: Uint8Array, local: (name: string) => string | undefined): Promise<Uint8Array | null> {
    return replyTo(query, async (name, wantsAddress) => {
      const address = local(name) ?? (/(^|\.)localhost$/.test(name) ? "127.0.0.1" : undefined);
      return address === undefined ? this.#find(name, wantsAddress) : { address };
    }).catch(() => null);
  }

  /** A client that asks its DNS queries over TCP. */
  answerAll(connection: Duplex, reply: (query: Uint8Array) => Promise<Uint8Array | null>): void {
    if (!this.#admit(connection)) return;
    // A plain iterator would destroy the connection at its end, with replies still to be sent.
    const queries = connection.iterator({ destroyOnReturn: false });
    pipeline(repliesTo(queries, reply), connection).catch(() => connection.destroy());
  }

  /** Those that were allowed come first, and the list is cut to fit in a statement. */
  get reached(): HostReached[] {
    return this.#log.reached;
  }

  /** How many entries `reached` leaves out. */
  get unlisted(): number {
    return this.#log.unlisted;
  }

  /** The text of hosts.log. */
  get log(): string {
    return this.#log.text;
  }

  readonly close = (): void => {
    this.#closed = true;
    this.#options.signal.removeEventListener("abort", this.close);
    for (const { cut } of this.#outward) cut.abort();
    for (const client of this.#clients) client.destroy();
  };

  get #operator() {
    return this.#options.operator ?? operatorNetwork();
  }

  #admit(client: Duplex, target?: Target): boolean {
    client.on("error", () => client.destroy());
    const isFull = this.#clients.size >= NETWORK_LIMITS.connections;
    if (isFull && target) this.#log.add(this.#meant(target), this.#phase, "too many open connections");
    if (this.#closed || client.destroyed || isFull) {
      client.destroy();
      return false;
    }
    this.#clients.add(client);
    client.on("close", () => this.#clients.delete(client));
    return true;
  }

  #meant<T extends Asked>(asked: T): T {
    return { ...asked, host: this.#policy.meaning({ host: this.#names.behind(asked.host), port: asked.port }) };
  }

  async #find(name: string, wantsAddress: boolean): Promise<Finding> {
    const parsed = parseAuthority(name);
    if (this.#closed || parsed?.host !== name || isIP(name)) return "unknown";
    const asked = this.#meant({ host: name, port: null });
    // A resolver asks for several kinds of record at once. Only the address is looked up, and counted.
    if (!wantsAddress) return this.#policy.refusesName(asked) ? "unknown" : "empty";
    try {
      this.#requireName(asked);
      await this.#addressesOf(asked, this.#operator.proxies.for({ host: asked.host, port: 443 }, false));
      return { address: this.#names.standInFor(name) };
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      this.#log.add(asked, this.#phase, error.message);
      return error.status === 429 ? "failed" : "unknown";
    }
  }

  async #serve(client: Duplex, target?: Target, site?: Site): Promise<void> {
    this.#http ??= import("./http-proxy.ts").then(
      ({ HttpProxy }) =>
        new HttpProxy({
          request: (from, to) => this.#dial(from, to, true),
          tunnel: (from, to) => this.#tunnel(from, to),
          carry: (from, to, ready) => this.#carry(from, to, ready),
          cacheFor: (to) => this.#cacheFor(to),
        }),
    );
    const http = await this.#http;
    if (!client.destroyed) http.serve(client, target, site);
  }

  async #carry(client: Duplex, asked: Target, ready: () => void): Promise<void> {
    if (this.#goesByRequest(this.#meant(asked))) {
      ready();
      return this.#serve(client, asked);
    }
    const remote = await this.#tunnel(client, asked);
    ready();
    const target = this.#meant(asked);
    const isWeb = [80, 443].includes(target.port);
    if (!this.#downloads || !(isWeb || isGranted(this.#operator.mirrors, target))) return splice(client, remote);
    await this.#intercept(client, remote, asked).catch(() => {
      client.destroy();
      remote.destroy();
    });
  }

  async #intercept(client: Duplex, remote: Socket, asked: Target): Promise<void> {
    this.#counted.add(client);
    const { endTls, openingOf } = await import("./intercept.ts");
    const name = this.#names.behind(asked.host);
    const server = `${name} ${asked.port}`;
    const opening = await openingOf(client, remote, name, this.#trusted.get(client));
    if (opening === null || (opening !== "plain" && this.#verified.get(server) === false))
      return splice(client, remote);
    if (opening !== "plain" && !this.#verified.has(server)) {
      const proof = await secured(remote, name).catch(() => null);
      proof?.destroy();
      this.#verified.set(server, proof !== null);
      // The client may have roots, or a certificate of its own, that the runner lacks.
      if (!proof) return splice(client, await this.#tunnel(client, asked));
    }
    remote.destroy();
    const taken = opening === "plain" ? client : await endTls(client, name, opening);
    this.#counted.add(taken);
    await this.#serve(taken, asked, { name, isSecure: opening !== "plain" });
  }

  get #downloads(): Downloads | undefined {
    return this.#phase === "grader" ? this.#options.downloads : undefined;
  }

  /** What the policy refuses is left to `#dial`, which says why. */
  async #cacheFor(asked: Target): Promise<Cached | null> {
    const [downloads, target] = [this.#downloads, this.#meant(asked)];
    if (!downloads) return null;
    try {
      this.#requireName(target);
      await this.#addressesOf(target, this.#operator.proxies.for(target, target.port !== 443));
      return { downloads, name: this.#names.behind(asked.host), host: target.host };
    } catch {
      return null;
    }
  }

  /** Company proxies refuse CONNECT to port 80. What would be refused anyway is left to `#dial`, which says why. */
  #goesByRequest(target: Target): boolean {
    try {
      return (
        target.port === 80 && !this.#policy.refusesName(target) && speaksHttp(this.#operator.proxies.for(target, true))
      );
    } catch {
      return false;
    }
  }

  async #tunnel(client: Duplex, asked: Target): Promise<Socket> {
    return (await this.#dial(client, asked, false)).socket;
  }

  async #dial(client: Duplex, asked: Target, isRequest: boolean): Promise<Outbound> {
    const target = this.#meant(asked);
    const phase = this.#phase;
    const outward: Outward = { client, target, addresses: null, cut: new AbortController() };
    const { signal } = outward.cut;
    let timer: NodeJS.Timeout | undefined;
    try {
      if (this.#closed) throw new Refused(403, "this attempt has ended");
      this.#requireName(target);
      if (this.#outward.size >= NETWORK_LIMITS.connections) throw new Refused(429, "too many open connections");
      // A host that cannot be logged is not reached.
      if (!this.#log.hasRoomFor(target, phase)) throw new Refused(429, "the host log is full");
      this.#outward.add(outward);
      const via = this.#operator.proxies.for(target, isRequest || target.port === 80);
      const addresses = await this.#addressesOf(target, via);
      outward.addresses = addresses;
      // The policy may have changed during the look-up, or since it was checked.
      const reason = this.#refusesAny(target, addresses);
      if (reason) throw new Refused(403, reason);
      signal.throwIfAborted();
      timer = setTimeout(() => outward.cut.abort(), NETWORK_LIMITS.connectMs);
      const upstream = isRequest && speaksHttp(via) ? via : null;
      const socket = await (upstream
        ? dialUpstream(upstream, signal)
        : via
          ? dialThrough(via, target, signal)
          : dialDirect(target, addresses, signal));
      if (socket.closed) this.#outward.delete(outward);
      else socket.on("close", () => this.#outward.delete(outward));
      const settle = (refusal?: Refused) => this.#log.add(target, phase, refusal?.message);
      // A proxy that is sent a request may yet refuse it.
      if (!upstream && !(phase === "grader" && this.#counted.has(client))) settle();
      return { socket, target, upstream, settle: upstream ? settle : () => {} };
    } catch (error) {
      this.#outward.delete(outward);
      const refusal = error instanceof Refused ? error : new Refused(502, "it could not be reached");
      if (!(signal.aborted && client.destroyed)) this.#log.add(target, phase, refusal.message);
      outward.cut.abort();
      throw refusal;
    } finally {
      clearTimeout(timer);
    }
  }

  #requireName(asked: Asked): void {
    const reason = this.#policy.refusesName(asked);
    if (reason) throw new Refused(403, reason);
  }

  /** Those that may be reached. A proxy chooses among them itself, so through one they all must be. */
  async #addressesOf(asked: Asked, via: Upstream | null): Promise<string[]> {
    const waitMs = via ? NETWORK_LIMITS.proxiedLookupMs : NETWORK_LIMITS.lookupMs;
    const found = isIP(asked.host) ? [asked.host] : await this.#names.addressesOf(asked.host, waitMs);
    if (found.length === 0 && !via) throw new Refused(502, "it does not resolve");
    const allowed = via ? [] : found.filter((address) => !this.#refusesAny(asked, [address]));
    const reason = allowed.length > 0 ? null : this.#refusesAny(asked, found);
    if (reason) throw new Refused(403, reason);
    return via ? found : allowed;
  }

  #refusesAny(asked: Asked, addresses: string[]): string | null {
    if (addresses.length === 0) return this.#policy.refusesUnseen(asked);
    const own = (this.#options.ownAddresses ?? ownAddresses)();
    return addresses.map((address) => this.#policy.refusesAddress(asked, address, own)).find(Boolean) ?? null;
  }
}
