import { fromBase64, fromUtf8, toBase64, utf8 } from "../../../core/encoding/bytes.ts";
import { Problem } from "../../../core/problems.ts";
import type { Org } from "../org.ts";
import { keyFor } from "./secrets.ts";

const VERSION = "v1";

type Owner = Pick<Org, "env" | "id">;

function cipherOf(org: Owner, place: string, iv: Uint8Array) {
  return { name: "AES-GCM", iv, additionalData: utf8(`${org.id}/${place}`) };
}

/** `place` names the row, so that a sealed value opens nowhere else and for no other org. */
export async function seal(org: Owner, place: string, text: string): Promise<string> {
  const iv = crypto.getRandomValues(new Uint8Array(12));
  const key = await keyFor(org.env, "cipher", "stored secrets");
  const sealed = await crypto.subtle.encrypt(cipherOf(org, place, iv), key, utf8(text));
  return [VERSION, toBase64(iv), toBase64(new Uint8Array(sealed))].join(".");
}

export async function unseal(org: Owner, place: string, sealed: string): Promise<string> {
  const [, iv, bytes] = sealed.split(".").map(fromBase64);
  const key = await keyFor(org.env, "cipher", "stored secrets");
  const text = iv && bytes && (await crypto.subtle.decrypt(cipherOf(org, place, iv), key, bytes).catch(() => null));
  if (!text) throw new Problem("unavailable", `${place} does not open with this ROOT_SECRET. Store it again.`);
  return fromUtf8(new Uint8Array(text));
}
