import { z } from "zod";
import { Problem } from "../../core/problems.ts";
import { operatorToken } from "../../core/signing/operator.ts";
import { type Call, Connection } from "../../sandbox-runner/engine/client/connection.ts";
import { connectLocally } from "../local/attach.ts";
import { Home } from "../local/home.ts";
import { baseUrl } from "./connect.ts";
import { readLogin } from "./saved-login.ts";

/** Calls the routes under /operator. Each call has a fresh token. */
export class OperatorConnection extends Connection {
  readonly rootSecret: string;

  constructor(url: string, rootSecret: string) {
    super({ url, apiKey: "" });
    this.rootSecret = rootSecret;
  }

  override async send<Value>(path: string, call: Call, read: (response: Response) => Promise<Value>): Promise<Value> {
    const token = await operatorToken(this.rootSecret, new URL(this.url).origin, Date.now());
    return super.send(path, { ...call, token }, read);
  }
}

/** That of `--url`, of ASSAY_URL or of `assay login`. An operator needs no API key, and may be unable to get one. */
export function deploymentUrl(given?: string): string | null {
  const { ASSAY_URL } = process.env;
  if (given !== undefined) return baseUrl(given, "--url");
  return ASSAY_URL ? baseUrl(ASSAY_URL, "ASSAY_URL") : (readLogin(new Home()).current?.url ?? null);
}

/** To that deployment, or else to the local daemon, which is started if need be. */
export async function connectAsOperator(givenUrl?: string): Promise<OperatorConnection> {
  const home = new Home();
  const url = deploymentUrl(givenUrl) ?? (await connectLocally(home)).url;
  const given = process.env.ASSAY_ROOT_SECRET?.trim();
  const saved = [home.rootSecret, ...Object.values(home.deployments).map(({ ROOT_SECRET }) => ROOT_SECRET)];
  // The file does not say which deployment is where. A token gives nothing away, so each secret may be tried.
  for (const secret of [given, ...saved].flatMap((each) => each || [])) {
    const connection = new OperatorConnection(url, secret);
    try {
      await connection.json(z.object({}), "/operator");
      return connection;
    } catch (error) {
      if (error instanceof Problem && error.code === "not_found")
        throw new Problem("unavailable", `${url} runs an earlier Assay. Upgrade it first: npm run deploy`);
      if (!(error instanceof Problem && error.code === "unauthorized")) throw error;
    }
  }
  throw new Problem(
    "unauthorized",
    `Only the operator of ${url} may do this, and an org's key is not enough. Its root secret is neither in ${home.file("deployments.json")} nor in ASSAY_ROOT_SECRET, or this machine's clock is wrong.`,
  );
}
