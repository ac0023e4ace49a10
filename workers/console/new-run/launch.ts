import { CreateEvaluation } from "../../../core/evaluations/requests.ts";
import { CreateExperiment } from "../../../core/experiments/experiment.ts";
import { Problem } from "../../../core/problems.ts";
import { submitEvaluation } from "../../features/evaluations/commands.ts";
import { submitExperiment } from "../../features/experiments/commands.ts";
import type { Org } from "../../platform/org.ts";
import { path } from "../kit/index.ts";
import { type Input, parse } from "../page/input.ts";
import { runSettingsOf } from "./settings.tsx";

/** One request for each model that the form names. `more` is what its own page adds to the settings. */
export function armsOf(input: Input, more: object): CreateEvaluation[] {
  const models = input.values["agent.model"]?.match(/[^\s,]+/g) ?? [undefined];
  const arms = models.map((model) => parse(CreateEvaluation, { ...runSettingsOf(input, model), ...more }));
  // An agent that is given no model is the same for each.
  return [...new Map(arms.map((arm) => [JSON.stringify(arm.agent), arm])).values()];
}

/** Starts an evaluation, or with several arms an experiment. `evaluationId` is then its first arm's. */
export async function launch(org: Org, input: Input, operation: "run" | "rollout", arms: CreateEvaluation[]) {
  const [first, second] = arms as [CreateEvaluation, CreateEvaluation?];
  if (!second) {
    const { id } = (await submitEvaluation(org, { operation, ...first }, input.key)).evaluation;
    return { to: path`/evaluations/${id}`, target: id, evaluationId: id };
  }
  if (operation === "rollout") throw new Problem("invalid_request", "A rollout takes one model.", ["agent.model"]);
  const { agent: _, price: __, ...common } = first;
  const request = parse(CreateExperiment, {
    ...common,
    stop_early: input.values.stop_early === "true",
    arms: arms.map(({ agent }) => ({ agent })),
  });
  const { experiment } = await submitExperiment(org, { operation, ...request }, input.key);
  return {
    to: path`/experiments/${experiment.id}`,
    target: experiment.id,
    evaluationId: experiment.arms[0]?.evaluation_id,
  };
}
