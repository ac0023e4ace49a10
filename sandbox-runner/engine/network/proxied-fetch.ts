import { createRequire } from "node:module";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../host/package.ts";
import { Proxies } from "./proxies.ts";

/** For a call of the runner's own. Node's fetch ignores HTTPS_PROXY. */
export function proxiedFetch(address: string, init: RequestInit): Promise<Response> {
  const { hostname: host, port, protocol } = new URL(address);
  const isPlain = protocol === "http:";
  if (!new Proxies(process.env).for({ host, port: Number(port) || (isPlain ? 80 : 443) }, isPlain))
    return fetch(address, init);
  const undici = createRequire(join(PACKAGE_ROOT, "package.json"))("undici") as {
    fetch: typeof fetch;
    EnvHttpProxyAgent: new () => NonNullable<RequestInit["dispatcher"]>;
  };
  return undici.fetch(address, { ...init, dispatcher: new undici.EnvHttpProxyAgent() });
}
