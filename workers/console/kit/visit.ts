import { createContext, useContext } from "hono/jsx";
import type { Scope } from "../../../core/accounts/roles.ts";
import type { Problem } from "../../../core/problems.ts";

/** A form that was sent and refused. The page that it came from is drawn again, with this. */
export interface Refusal {
  /** The form's address. */
  action: string;
  problem: Problem;
  input: FormData;
  /** Set by the form, if the page still has it. */
  isShown?: boolean;
}

/** What a component may know of the request. */
export interface Visit {
  url: URL;
  /** `/app/{org}`, or "" outside an org. */
  base: string;
  scopes: readonly Scope[];
  refusal: Refusal | undefined;
  /** An id that no other element of the page has. */
  newId: () => string;
}

export const VisitContext = createContext<Visit | null>(null);

export function useVisit(): Visit {
  const visit = useContext(VisitContext);
  if (!visit) throw new Error("A component was drawn outside a page.");
  return visit;
}

/** This page's address with some of its query changed. Undefined removes a name. */
export function withQuery(url: URL, changes: Record<string, string | number | undefined>): string {
  const query = new URLSearchParams(url.search);
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) query.delete(name);
    else query.set(name, String(value));
  }
  return query.size > 0 ? `${url.pathname}?${query.toString()}` : url.pathname;
}

/** A tag for paths, which encodes each value: path`/tasks/${name}`. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: parts }, ...values.map((value) => encodeURIComponent(String(value).toWellFormed())));
}
