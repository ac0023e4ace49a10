// The operator is whoever has a server's ROOT_SECRET. No org's key or role stands in for that.
import { fromBase64, toBase64, utf8 } from "../encoding/bytes.ts";

/** How far a token's time may be from the server's, either way. */
export const MAX_OPERATOR_TOKEN_AGE_MS = 15 * 60_000;

const keyOf = (root: string) =>
  crypto.subtle.importKey("raw", utf8(root), { name: "HMAC", hash: "SHA-256" }, false, ["sign", "verify"]);

/** A MAC under the root secret, which never leaves the operator's machine. `words` begin with its purpose. */
export async function macOf(root: string, words: string): Promise<string> {
  return toBase64(new Uint8Array(await crypto.subtle.sign("HMAC", await keyOf(root), utf8(`assay ${words}`))));
}

/** It names its server, so one that is sent to the wrong address is of no use to whoever gets it. */
export async function operatorToken(root: string, origin: string, now: number): Promise<string> {
  return `operator.${now}.${await macOf(root, `operator ${origin} ${now}`)}`;
}

export async function isOperatorToken(token: string, root: string, origin: string, now: number): Promise<boolean> {
  const [, at = "", text = ""] = /^operator\.(\d{1,15})\.(.+)$/.exec(token) ?? [];
  const mac = fromBase64(text);
  if (!mac || Math.abs(now - Number(at)) > MAX_OPERATOR_TOKEN_AGE_MS) return false;
  return crypto.subtle.verify("HMAC", await keyOf(root), mac, utf8(`assay operator ${origin} ${at}`));
}
