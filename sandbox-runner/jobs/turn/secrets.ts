import { inflateSync } from "node:zlib";
import type { Contract } from "../../../core/contracts/contract.ts";
import type { Change } from "../../../core/contracts/judge.ts";
import { rulesOf } from "../../../core/contracts/rules.ts";
import { isWithin } from "../../../core/paths.ts";
import { SESSION_LIMITS } from "../../../core/sessions/limits.ts";
import { WORKTREE } from "../../../core/sessions/spec.ts";
import { withoutIgnored } from "../../engine/contracts/ignored.ts";
import { type Contents, newSecrets } from "../../engine/contracts/inspect.ts";
import { REMOVED_SECRET, secretsIn } from "../../engine/contracts/secrets.ts";
import { changesBetween, contentsOf } from "../../engine/contracts/tree-changes.ts";
import type { Attempt } from "../../engine/leases/attempt.ts";
import { Mask } from "../../engine/leases/mask.ts";
import {
  changedPaths,
  entriesUnder,
  fileOf,
  type Node,
  overlay,
  prune,
  readContent,
  type Tree,
} from "../../engine/snapshots/tree.ts";

/** Of the repository, of one that is nested in it, or of a submodule. */
const OBJECT = /(?<=^|\/)\.git\/(?:objects\/|modules\/.+\/objects\/(?:\w\w|pack)\/[^/]+$)/s;

/**
 * Finds the secrets that an agent wrote into the repository or its commits, and has the attempt conceal them. In a file
 * each gives way to a marker, which blocks the branch as the secret would have.
 */
export async function withoutNewSecrets(
  attempt: Attempt,
  contract: Contract | null,
  start: Tree,
  tree: Tree,
): Promise<Tree> {
  const files = await withoutIgnored(await changesBetween(start, tree, WORKTREE), start, WORKTREE);
  const objects = changedPaths(start, tree).flatMap((path): Change[] =>
    isWithin(path, WORKTREE) && OBJECT.test(path) && !start.has(path)
      ? [{ path: path.slice(WORKTREE.length + 1), status: "added" }]
      : [],
  );
  const isObject = ({ path }: Change) => OBJECT.test(path);
  const stored = contentsOf(start, tree, WORKTREE);
  const read: Contents["read"] = async (changes, side) =>
    (await stored.read(changes, side)).map((bytes, at) =>
      bytes && changes[at] && isObject(changes[at]) ? objectIn(bytes) : bytes,
    );
  const found = await newSecrets([...files.filter((file) => !isObject(file)), ...objects], { ...stored, read });
  const fakes = new Set(
    found.flatMap(({ change, value }) => (contract && rulesOf(contract).fakeSecrets(change.path) ? value : [])),
  );
  const secrets = found.filter(({ value }) => value !== REMOVED_SECRET && !fakes.has(value));
  if (secrets.length === 0) return tree;
  attempt.conceal([...new Set(secrets.map(({ value }) => value))]);

  const marked: [string, Node][] = [];
  for (const [change, own] of Map.groupBy(secrets, (secret) => secret.change)) {
    const node = tree.get(`${WORKTREE}/${change.path}`);
    if (isObject(change) || node?.type !== "file") continue;
    const forms = own.flatMap(({ value }) => [value, value.replaceAll("\n", "\r\n")]);
    const text = forms.reduce(
      (rest, form) => rest.replaceAll(form, REMOVED_SECRET),
      Buffer.from(await readContent(node)).toString("latin1"),
    );
    marked.push([`${WORKTREE}/${change.path}`, fileOf(Buffer.from(text, "latin1"), node.mode)]);
  }
  return overlay(tree, marked);
}

/**
 * What an agent left, with its secrets masked in each file that it changed. A commit cannot be masked, so
 * `mayBeCommitted` says that one of its new git objects holds a secret, or cannot be read. Any other repository
 * with such an object gets back the `.git` that it had at the start.
 */
export async function maskWork(mask: Mask, start: Tree, tree: Tree): Promise<{ tree: Tree; mayBeCommitted: boolean }> {
  const masked: [string, Node][] = [];
  const tainted = new Set<string>();
  for (const path of mask.secrets.length > 0 ? changedPaths(start, tree) : []) {
    const node = tree.get(path);
    if (node?.type !== "file") continue;
    const plain = await readContent(node);
    const at = path.search(OBJECT);
    if (at >= 0 && !isCleanObject(mask, path, plain)) tainted.add(`${path.slice(0, at)}.git`);
    const bytes = mask.bytes(plain);
    if (!bytes.equals(plain)) masked.push([path, fileOf(bytes, node.mode)]);
  }
  const mayBeCommitted = [...tainted].some((folder) => isWithin(folder, WORKTREE));
  tainted.delete(`${WORKTREE}/.git`);
  const rest = prune(overlay(tree, masked), (path) => tainted.has(path));
  return {
    tree: overlay(
      rest,
      [...tainted].flatMap((folder) => entriesUnder(start, folder)),
    ),
    mayBeCommitted,
  };
}

function isCleanObject(mask: Mask, path: string, stored: Uint8Array): boolean {
  const object = objectIn(stored);
  // Outside the checkout, a pack is a tool's download.
  return object === null ? !isWithin(path, WORKTREE) : mask.bytes(object).equals(object);
}

/** Null for a pack, and for what is too large. */
function objectIn(stored: Uint8Array): Buffer | null {
  try {
    return inflateSync(stored, { maxOutputLength: SESSION_LIMITS.patchBytes });
  } catch {
    return null;
  }
}

/** A JSON value, with asterisks over the secrets that its strings hold. */
export async function maskSecretsIn<Value>(value: Value): Promise<Value> {
  const strings: string[] = [];
  JSON.stringify(value, (_, each: unknown) => {
    // In a diff, a sign opens each line of a key. Elsewhere a plus is one of its characters.
    if (typeof each === "string")
      strings.push(/^[+-]-{5}BEGIN/m.test(each) ? each.replace(/^[+-](?!-{4}[A-Z])/gm, "") : each);
    return each;
  });
  const secrets = (await secretsIn("transcript", strings.join("\n"))).filter(
    (secret) => secret.value !== REMOVED_SECRET,
  );
  return secrets.length === 0 ? value : new Mask(secrets.map((secret) => secret.value)).json(value);
}
