import { clip } from "../encoding/text.ts";
import { Problem } from "../problems.ts";
import { BENCHMARK_LIMITS } from "./limits.ts";

export interface Address {
  /** With no password or token. It is the only form that is shown or stored. */
  url: string;
  /** What git is given. */
  withPassword: string;
}

const refuse = (detail: string) => new Problem("invalid_request", detail);

/** No message repeats the text, which may hold a token. */
export function parseAddress(text: string): Address {
  if (/\p{Cc}/u.test(text)) throw refuse("The repository's address holds a control character.");
  // git's short form for ssh. It stays as it is, since its path is relative where a URL's is not.
  const isShort = /^\w[\w.-]*@\w[\w.-]*:[\w~/][\w~./-]*$/.test(text);
  const address = isShort ? { url: text, withPassword: text } : parseUrl(text);
  if (address.url.length > BENCHMARK_LIMITS.urlChars)
    throw refuse(`The repository's address has more than ${BENCHMARK_LIMITS.urlChars} characters, the limit.`);
  return address;
}

function parseUrl(text: string): Address {
  const url = URL.parse(text);
  if (!url || !/^(https?|ssh|git|file):$/.test(url.protocol))
    throw refuse("A repository's address starts with https://, http://, ssh://, git://, file:// or USER@HOST:.");
  // ssh would read a leading dash as an option.
  if (url.protocol !== "file:" && !(/^[\w[][\w.:\]-]*$/.test(url.host) && /^(?!-|%2d)/i.test(url.username)))
    throw refuse("The repository's address names no valid host or user.");
  if (url.search || url.hash) throw refuse('A repository\'s address has no "?" or "#". Choose a folder with --path.');
  const withPassword = url.href;
  url.password = "";
  if (url.protocol !== "ssh:") url.username = "";
  return { url: url.href, withPassword };
}

/** Narrower than git's own rule, so that it can never be read as an option, a refspec or a revision's expression. */
export function parseRef(ref: string): string {
  if (ref.length > BENCHMARK_LIMITS.refChars || !/^[\p{L}\p{N}_][\p{L}\p{N}_./+@#=,-]*$/u.test(ref) || /\.\./.test(ref))
    throw refuse(`"${clip(ref, 80)}" is not the name of a branch, a tag or a commit.`);
  return /^[0-9a-f]{40}$/i.test(ref) ? ref.toLowerCase() : ref;
}

/** A folder inside a repository, with no `./` or last slash. Empty for the root. */
export function parseFolder(path: string): string {
  const parts = path.split(/[/\\]/).filter((part) => part !== "" && part !== ".");
  if (path.startsWith("/") || parts.includes("..") || /\p{Cc}/u.test(path))
    throw refuse(`"${clip(path, 200)}" is not a folder inside the repository. Give its path from the root.`);
  return parts.join("/");
}
