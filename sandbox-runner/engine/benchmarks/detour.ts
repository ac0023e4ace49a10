import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import type { GitOptions } from "../git/host.ts";
import { type Access, authorizationFor } from "../git/remote.ts";
import { WITHOUT_USER_SETTINGS } from "../git/settings.ts";
import { accessUnder } from "../leases/grants.ts";
import { ruleUnder } from "../network/access.ts";
import { Egress } from "../network/egress.ts";

/** Variables by which git or curl would go round the proxy, or prove that they are the runner's user. */
const UNSET = ["no_proxy", "NO_PROXY", "GIT_ASKPASS", "SSH_ASKPASS", "GIT_SSL_CERT", "GIT_SSL_KEY", "NETRC"];

/** How a runner fetches an address that a job names: through the sandboxes' proxy, and with no right of its own user's. */
export interface Detour extends Disposable {
  proxy: string;
  signal: AbortSignal;
  gitOptions: (url: string) => GitOptions;
  /** The last host that the proxy turned down, and why. */
  refusal: () => string | undefined;
}

export async function openDetour({ grants, credentials, signal }: Access): Promise<Detour> {
  const egress = new Egress({ signal });
  egress.allow(ruleUnder(accessUnder(grants, {}), { mode: "public" }), grants.hosts, "setup");
  const server = createServer({ allowHalfOpen: true }, (connection) => egress.accept(connection));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const proxy = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    proxy,
    signal,
    gitOptions(url) {
      const authorization = authorizationFor(credentials, new URL(url));
      // git would take the header along to wherever it is sent.
      const redirects = Object.keys(authorization).length > 0 ? "false" : "initial";
      return {
        signal,
        protocols: ["https", "http"],
        settings: { ...authorization, "http.proxy": proxy, "http.followRedirects": redirects },
        // With no home, curl finds no .netrc.
        env: { ...Object.fromEntries(UNSET.map((name) => [name, undefined])), ...WITHOUT_USER_SETTINGS, HOME: "/dev" },
      };
    },
    refusal() {
      const last = egress.reached.findLast((each) => each.outcome === "refused");
      if (!last) return undefined;
      const host = `${last.host}:${last.port}`;
      const advice = /private|own address|not granted/.test(last.reason)
        ? ` Start it with: assay runner --allow-host ${host}`
        : "";
      return `The runner did not reach ${host}: ${last.reason}.${advice}`;
    },
    [Symbol.dispose]() {
      egress.close();
      server.close();
    },
  };
}
