import { readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { digestBytes } from "../sandbox-runner/engine/host/files.ts";
import { Authority } from "../sandbox-runner/engine/network/authority.ts";
import { splice } from "../sandbox-runner/engine/network/dial.ts";

/** Its addresses exist only inside a stand-in microVM's network namespace. */
export const SUBNETS = { public: "203.0.113", private: "10.0.0" };

interface Host {
  address: string;
  /** Takes a connection once any TLS has been ended. */
  accept: (connection: Duplex) => void;
}

/** The servers that stand-in microVMs can aim at. Each answers HTTP on port 80, and HTTPS on 443. */
export class Internet {
  readonly authority = Authority.create();
  readonly #hosts = new Map<string, Host>();

  /** `server` is a handler, or the URL of a server on this machine. Returns its address. */
  serve(name: string, server: RequestListener | string, subnet: keyof typeof SUBNETS = "public"): string {
    const address = this.addressOf(name) ?? `${SUBNETS[subnet]}.${10 + this.#hosts.size}`;
    const http = typeof server === "string" ? null : createServer(server);
    const accept = (connection: Duplex) => {
      if (http) return void http.emit("connection", connection);
      const onward = connect({ port: Number(new URL(String(server)).port), host: "127.0.0.1", allowHalfOpen: true });
      splice(
        connection,
        onward.on("error", () => onward.destroy()),
      );
    };
    this.#hosts.set(name, { address, accept });
    return address;
  }

  addressOf(name: string): string | undefined {
    return this.#hosts.get(name)?.address;
  }

  at(address: string): (Host & { name: string }) | undefined {
    const [name, host] = [...this.#hosts].find(([, each]) => each.address === address) ?? [];
    return name && host ? { ...host, name } : undefined;
  }
}

/** A container registry that has one image, of the files in this archive, under every name. `onPull` is told of each pull. */
export function registryOf(archive: string, onPull: () => void): RequestListener {
  const layer = readFileSync(archive);
  const rootfs = { type: "layers", diff_ids: [digestBytes(layer)] };
  const architecture = process.arch === "x64" ? "amd64" : process.arch;
  const config = Buffer.from(JSON.stringify({ architecture, os: "linux", config: {}, rootfs }));
  const describe = (type: string, blob: Buffer) => ({
    mediaType: `application/vnd.oci.image.${type}`,
    digest: digestBytes(blob),
    size: blob.length,
  });
  const manifest = {
    schemaVersion: 2,
    mediaType: "application/vnd.oci.image.manifest.v1+json",
    config: describe("config.v1+json", config),
    layers: [describe("layer.v1.tar", layer)],
  };
  return ({ url = "" }, response) => {
    if (url.endsWith(manifest.config.digest)) return void response.end(config);
    if (url.endsWith(rootfs.diff_ids[0]!)) {
      onPull();
      return void response.end(layer);
    }
    response.setHeader("content-type", manifest.mediaType).end(JSON.stringify(url === "/v2/" ? {} : manifest));
  };
}
