import type { Detour } from "./detour.ts";

/** Which tasks are wanted, as the flags of the same names say. */
export interface Choice {
  path?: string | undefined;
  registry?: string | undefined;
  include?: string[] | undefined;
  exclude?: string[] | undefined;
  limit?: number | undefined;
  /** Only the tasks of these names are wanted of a fetched benchmark. */
  among?: string[] | undefined;
}

/** What differs between a fetch in a terminal and one on a runner. */
export interface FetchContext {
  /** Holds repositories and registries. */
  cache: string;
  /** For tasks that are checked out. */
  newFolder: () => string;
  note: (line: string) => void;
  /** What is going on now. The next takes its place, and an empty one takes it away. */
  show: (line: string) => void;
  /** With none, it is for this machine's user, and has their rights. */
  detour?: Detour;
}
