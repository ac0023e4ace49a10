import { titleOf } from "../../../core/evaluations/evaluation.ts";
import type { EvaluationRow } from "../../features/evaluations/tables.ts";
import type { View } from "../page/layout.tsx";

/** For a page under an evaluation. */
export function crumbsOf({ id, plan }: EvaluationRow): View["crumbs"] {
  return [
    plan.experiment ? ["Experiment", `/experiments/${plan.experiment.id}`] : ["Evaluations", "/evaluations"],
    [titleOf(plan), `/evaluations/${id}`],
  ];
}
