// What Vercel gives a microVM: a network that has only its firewall's way out, a disk of its own, and `sudo`.
import { type ChildProcess, spawn } from "node:child_process";
import type { Socket as Datagrams } from "node:dgram";
import { mkdirSync, readFileSync } from "node:fs";
import type { Server, Socket } from "node:net";
import { dirname, join } from "node:path";
import { createServer as createTlsServer, type TLSSocket } from "node:tls";
import { ranges } from "../core/network/addresses.ts";
import manifest from "../package.json" with { type: "json" };
import { PACKAGE_ROOT } from "../sandbox-runner/engine/host/package.ts";
import { replyTo } from "../sandbox-runner/engine/network/dns.ts";
import { sharedCache } from "../sandbox-runner/engine/sandbox/scratch.ts";
import { type Internet, SUBNETS } from "./internet.ts";
import { PODMAN } from "./podman.ts";
import { tempFolder, writeFiles } from "./tasks.ts";

const RESOLVER = `${SUBNETS.private}.2`;
const IS_ROOT = process.getuid?.() === 0;

/** An address on loopback makes its whole subnet local. The numbers are SIOCSIFFLAGS and SIOCSIFADDR. */
const RAISE_NETWORK = `
  socket my $socket, 2, 2, 0 or die $!;
  ioctl $socket, 0x8914, my $up = pack "a16 s x22", "lo", 1 or die $!;
  ioctl $socket, 0x8916, my $alias = pack "a16 S x2 C4 x16", "lo:$_", 2, split(/\\./, $ARGV[$_]), 1 or die $! for 0, 1;`;

/** The sockets go on working in the process that they are sent to, which is outside the namespace. */
const HAND_OVER_SOCKETS = `
  const send = (socket) => new Promise((sent) => socket.once("listening", () => process.send("", socket, sent)));
  await send(dgram.createSocket("udp4").bind(53, "${RESOLVER}"));
  for (const port of [80, 443]) await send(net.createServer().listen(port, "0.0.0.0"));
  process.once("message", () => process.exit()).send("done");`;

const BOOT = `set -e
  perl -e "$1" ${SUBNETS.public} ${SUBNETS.private}
  "$2" --input-type=module -e "$3" </dev/null
  mount --bind "$4/resolv.conf" /etc/resolv.conf
  disk=$4; shift 4
  while [ "$1" != -- ]; do mkdir -p "$disk$1"; mount --bind "$disk$1" "$1"; shift; done; shift
  unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE
  exec ${IS_ROOT ? "" : "setpriv --inh-caps=-all --ambient-caps=-all"} "$@" 3<&-`;

/** Where a runner keeps images and downloads. A microVM starts with none. */
function cacheFolders(): string[] {
  const engine = dirname(PODMAN) === "." ? [] : ["store", "run", "tmp"].map((name) => join(dirname(PODMAN), name));
  return [...["images", "downloads"].map((name) => join(sharedCache(), name)), ...engine];
}

/** The folders of the package's dependencies that the runner's image leaves out. */
function missingDependencies(): string[] {
  const recipe = readFileSync(join(PACKAGE_ROOT, "deploy/microvm/Dockerfile"), "utf8");
  return Object.keys(manifest.dependencies)
    .filter((name) => !recipe.includes(`/opt/assay/node_modules/${name}\n`))
    .map((name) => join(PACKAGE_ROOT, "node_modules", name));
}

/** Vercel's rules, from its documentation of the firewall. */
export class Firewall {
  /** What it stopped: a name that was looked up or sent in a TLS handshake, or an address and its port. */
  readonly dropped: string[] = [];
  readonly #domains: RegExp[];
  readonly #hasRanges: boolean;
  readonly #isAllowed: (address: string) => boolean;
  readonly #isDenied: (address: string) => boolean;
  readonly #internet: Internet;

  constructor(policy: any, internet: Internet) {
    const { allow = [], subnets = {} } =
      !policy || policy.mode === "allow-all" ? { subnets: { allow: ["0.0.0.0/0"] } } : policy;
    const patternOf = (domain: string) => domain.replaceAll(".", "\\.").replace(/^\*/, ".+").replace("*", "[^.]+");
    this.#domains = allow.map((domain: string) => new RegExp(`^${patternOf(domain)}$`));
    this.#hasRanges = subnets.allow?.length > 0;
    this.#isAllowed = ranges(subnets.allow ?? []);
    this.#isDenied = ranges(subnets.deny ?? []);
    this.#internet = internet;
  }

  /** Only a policy of ranges alone lets every name be looked up. */
  answer(query: Buffer): Promise<Uint8Array | null> {
    return replyTo(query, async (name) => {
      const isOpen = this.#domains.length > 0 ? this.#names(name) : this.#hasRanges;
      if (!isOpen) this.dropped.push(name);
      const address = isOpen && this.#internet.addressOf(name);
      return address ? { address } : "unknown";
    });
  }

  /** A domain's rule sees only the name in a TLS handshake, so plain HTTP needs a range. */
  async carry(connection: Socket): Promise<void> {
    const { localAddress: address = "", localPort: port } = connection;
    const drop = (what: string) => {
      this.dropped.push(what);
      connection.destroy();
    };
    connection.on("error", () => connection.destroy());
    const host = this.#internet.at(address);
    const byRange = this.#isAllowed(address);
    if (this.#isDenied(address) || (!byRange && port !== 443)) return drop(`${address}:${port}`);
    if (!host) return void connection.destroy();
    if (port !== 443) return host.accept(connection);
    const context = await (await this.#internet.authority).contextFor(host.name);
    const tls = createTlsServer({
      SNICallback: (name, done) => (byRange || this.#names(name) ? done(null, context) : drop(name)),
    });
    tls.on("secureConnection", (secure: TLSSocket) => host.accept(secure.on("error", () => secure.destroy())));
    tls.emit("connection", connection);
  }

  #names(name: string): boolean {
    return this.#domains.some((domain) => domain.test(name));
  }
}

/** Runs a program in namespaces where the firewall is all the network that there is. */
export async function startInMicroVm(
  argv: string[],
  variables: Record<string, string | undefined>,
  { firewall, internet }: { firewall: Firewall; internet: Internet },
): Promise<ChildProcess> {
  const disk = writeFiles(tempFolder(), {
    "resolv.conf": `nameserver ${RESOLVER}\n`,
    "authority.pem": (await internet.authority).certificate,
  });
  const folders = [...cacheFolders(), ...missingDependencies()];
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  const trust = { SSL_CERT_FILE: join(disk, "authority.pem"), NODE_EXTRA_CA_CERTS: join(disk, "authority.pem") };
  const { PATH, HOME, XDG_CACHE_HOME, TMPDIR } = process.env;
  const machine = {
    PATH,
    HOME,
    XDG_CACHE_HOME,
    TMPDIR,
    ASSAY_HOME: join(disk, "home"),
    ASSAY_ENGINE: PODMAN,
    ...trust,
  };
  const namespaces = ["--net", "--mount", ...(IS_ROOT ? [] : ["--map-current-user", "--keep-caps"])];
  const script = [BOOT, "boot", RAISE_NETWORK, process.execPath, HAND_OVER_SOCKETS, disk, ...folders, "/dev/shm"];
  const child = spawn("unshare", [...namespaces, "sh", "-c", ...script, "--", ...argv], {
    env: { ...machine, ...variables },
    stdio: ["pipe", "pipe", "pipe", "ipc"],
  });
  child.stdin?.on("error", () => {});
  child.on("message", (message, socket?: any) => {
    if (message === "done") return void child.send("go", () => {});
    child.once("exit", () => socket.close());
    if (socket.type !== "udp4") return void (socket as Server).on("connection", (each) => void firewall.carry(each));
    (socket as Datagrams).on("message", async (query, from) => {
      const reply = await firewall.answer(query);
      if (reply && child.exitCode === null && child.signalCode === null) socket.send(reply, from.port, from.address);
    });
  });
  return child;
}
