import { hostname } from "node:os";
import { z } from "zod";
import { Account, type Membership } from "../../core/accounts/account.ts";
import { loginKeyName } from "../../core/accounts/login-keys.ts";
import { NewKey } from "../../core/accounts/org.ts";
import { SCOPES_OF } from "../../core/accounts/roles.ts";
import { parseJson } from "../../core/encoding/shapes.ts";
import { PublishedKeys } from "../../core/signing/keys.ts";
import { Connection } from "../../sandbox-runner/engine/client/connection.ts";
import { baseUrl } from "../connection/connect.ts";
import { badInput } from "../terminal/exit.ts";

/** As much as every release's server says. */
export const SignedIn = Account.pick({ user: true, orgs: true });
export type SignedIn = z.infer<typeof SignedIn>;

/** An address that a password may be sent to. `source` is what named it. */
export function secureUrl(given: string, source: string): URL {
  const text = given.trim();
  const url = new URL(baseUrl(text.includes("://") ? text : `https://${text}`, source));
  if (url.protocol === "http:" && !["127.0.0.1", "localhost", "[::1]"].includes(url.hostname)) {
    throw badInput(`${source}: over http your password and key could be read on the way. Use https://${url.hostname}.`);
  }
  return url;
}

/** Calls as a browser does: with a session's cookie, and no key. Disposing of it signs out. */
export class Visitor implements AsyncDisposable {
  readonly connection: Connection;
  readonly signingKeys: z.infer<typeof PublishedKeys>["keys"];
  #cookie = "";

  private constructor(connection: Connection, signingKeys: Visitor["signingKeys"]) {
    this.connection = connection;
    this.signingKeys = signingKeys;
  }

  /** It reads the keys first, so that no password goes to a server that is not Assay. */
  static async open(url: string): Promise<Visitor> {
    const connection = new Connection({ url, apiKey: "" });
    return new Visitor(connection, (await connection.json(PublishedKeys, "/signing-keys", { patienceMs: 0 })).keys);
  }

  post<Schema extends z.ZodType>(schema: Schema, path: string, json: object, more = {}): Promise<z.infer<Schema>> {
    const headers = { ...more, authorization: "", cookie: this.#cookie };
    return this.connection.send(path, { json, headers, patienceMs: 0 }, async (response) => {
      const cookies = response.headers.getSetCookie().map((each) => each.split(";")[0]);
      if (cookies.length > 0) this.#cookie = cookies.join("; ");
      const value = parseJson(schema, await response.text());
      if (value === undefined)
        throw badInput(`${this.connection.url} did not answer ${path} as this version of Assay does.`);
      return value;
    });
  }

  /** Where the reply says nothing more than that it worked. */
  async send(path: string, json: object = {}): Promise<void> {
    await this.post(z.unknown(), path, json);
  }

  signIn(email: string, password: string): Promise<SignedIn> {
    return this.post(SignedIn, "/auth/sign-in", { email, password });
  }

  /** With the user's present rights. */
  async makeKey(email: string, { slug, role }: Membership, expires_in_days: number | null): Promise<string> {
    const request = { name: loginKeyName(email, hostname()), scopes: SCOPES_OF[role], expires_in_days };
    return (await this.post(NewKey, "/keys", request, { "assay-org": slug })).key;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#cookie) await this.send("/auth/sign-out").catch(() => {});
  }
}
