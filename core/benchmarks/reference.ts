import { Problem } from "../problems.ts";
import { parseAddress, parseFolder, parseRef } from "./address.ts";

export const DATASET = /^\w[\w.-]*(\/[\w.-]+)?@[\w.:+-]+(?<!\.zip|\.git)$/;
/** A folder's page on GitHub, GitLab or Hugging Face. */
const FOLDER_PAGE = /^(https?:\/\/[^/]+\/[^/]+\/.+?)(?:\/-)?\/tree\/([^/?#]+)([^?#]*)/;

export interface Reference {
  /** As `assay run` takes it: `git+URL[#REF]`, or `NAME@VERSION`. */
  source: string;
  /** The folder that a pasted address was of. */
  path?: string;
}

/** What a runner may be asked to fetch, as a person pastes it. It is stored, so it may hold no token. */
export function readReference(pasted: string): Reference {
  const text = pasted.trim().replace(/^git\+/, "");
  if (DATASET.test(text)) return { source: text };
  const url = /^https?:\/\//i.test(text) ? URL.parse(text) : null;
  if (!url) throw refuse("Give a repository's address that starts with https://, or NAME@VERSION from a registry.");
  if (url.username || url.password)
    throw refuse("Leave the token out of the address, and store it as a git credential.");
  try {
    const [, repository, branch = "", folder = ""] = FOLDER_PAGE.exec(url.href) ?? [];
    const ref = decodeURIComponent(repository ? branch : url.hash.slice(1));
    const address = parseAddress(repository ?? url.origin + url.pathname).url;
    const path = parseFolder(decodeURIComponent(folder.slice(1)));
    return { source: `git+${address}${ref && `#${parseRef(ref)}`}`, ...(path && { path }) };
  } catch (error) {
    throw refuse(error instanceof Problem ? error.message : "The address has a % that stands for no character.");
  }
}

/** The repository's address. Null for a dataset. */
export function repositoryOf(source: string): string | null {
  return /^git\+([^#]*)/.exec(source)?.[1] ?? null;
}

const refuse = (detail: string) => new Problem("invalid_request", detail, ["source"]);
