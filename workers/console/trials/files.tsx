import { Problem } from "../../../core/problems.ts";
import type { Artifact } from "../../../core/signing/statements.ts";
import { useVisit, withQuery } from "../kit/index.ts";

/** The one that the address names, or else the first. */
export function chosenFile(files: Artifact[], name: string | undefined): Artifact | undefined {
  const file = name === undefined ? files[0] : files.find((each) => each.name === name);
  if (!file && name !== undefined) throw new Problem("not_found", `This trial has no "${name}" to show here.`);
  return file;
}

interface FilesProps {
  label: string;
  files: Artifact[];
  current: Artifact;
  /** The changes to the page's query that open a file at its start. */
  queryOf: (name: string) => Record<string, string | undefined>;
  anchor?: string;
}

/** Links to a trial's other files of the same kind. */
export function Files({ label, files, current, queryOf, anchor }: FilesProps) {
  const { url } = useVisit();
  if (files.length < 2) return null;
  return (
    <div class="row files" role="group" aria-label={label}>
      {files.map(({ name }) => (
        <a
          class="button"
          href={withQuery(url, queryOf(name)) + (anchor ? `#${anchor}` : "")}
          aria-current={name === current.name ? "page" : undefined}
        >
          {name}
        </a>
      ))}
    </div>
  );
}
