import { plural } from "../../../core/encoding/text.ts";
import type { Evaluation } from "../../../core/evaluations/evaluation.ts";
import { readLine } from "../../features/evaluations/line.ts";
import type { Org } from "../../platform/org.ts";

/** Such as "2 resumes, 1 regrade". Null for a run that nothing has continued. */
export async function describeHistory(
  org: Org,
  { id, line_id, current_id }: Pick<Evaluation, "id" | "line_id" | "current_id">,
): Promise<string | null> {
  if (line_id === current_id) return null;
  const kinds = Map.groupBy(await readLine(org, id), ({ kind }) => kind);
  return (["resume", "regrade"] as const)
    .flatMap((kind) => (kinds.has(kind) ? plural(kinds.get(kind)?.length ?? 0, kind) : []))
    .join(", ");
}
