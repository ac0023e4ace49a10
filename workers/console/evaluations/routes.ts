import { RegradeEvaluation } from "../../../core/evaluations/requests.ts";
import { Problem } from "../../../core/problems.ts";
import { cancelEvaluation, submitEvaluation } from "../../features/evaluations/commands.ts";
import type { EvaluationRequest } from "../../features/evaluations/draft.ts";
import { findEvaluation, listEvaluations } from "../../features/evaluations/read.ts";
import { boardPage } from "../comparisons/board.tsx";
import { comparePage } from "../comparisons/compare.tsx";
import { parse } from "../page/input.ts";
import { type PageContext, Pages } from "../page/pages.ts";
import { trialPage } from "../trials/trial.tsx";
import { evaluationPage } from "./evaluation.tsx";
import { evaluationList } from "./list.tsx";
import { requireNoObstacle } from "./resume.tsx";
import { startPage } from "./start.tsx";

export const resultPages = new Pages();

resultPages.page(["read"], "", async (c) => {
  const { items } = await listEvaluations(c.var.org, { limit: 1 });
  const home = c.var.scopes.includes("write") ? (items.length === 0 ? "start" : "evaluations") : "reviews";
  return c.redirect(`${c.var.base}/${home}`, 303);
});
// An open tab asks for this, and so keeps a local server up.
resultPages.page(["read"], "/viewing", (c) => c.body(null, 204, { "cache-control": "no-store" }));
resultPages.page(["read"], "/start", startPage);
resultPages.page(["read"], "/evaluations", evaluationList);
resultPages.page(["read"], "/evaluations/:id", evaluationPage);
resultPages.page(["read"], "/trials/:id", trialPage);
resultPages.page(["read"], "/compare", comparePage);
resultPages.page(["read"], "/results/protocol", boardPage);

resultPages.action(["write"], "/evaluations/:id/cancel", "cancelEvaluation", async (c) => {
  await cancelEvaluation(c.var.org, c.req.param("id"));
  return {};
});

async function continueRun(c: PageContext, request: EvaluationRequest) {
  const { evaluation } = await submitEvaluation(c.var.org, request);
  return { to: `/evaluations/${evaluation.id}`, target: evaluation.id };
}

resultPages.action(["write"], "/evaluations/:id/resume", "resumeEvaluation", async (c, input) => {
  const { id, supersededBy } = await findEvaluation(c.var.org, c.req.param("id"));
  await requireNoObstacle(c.var.org, id, [supersededBy ?? id], input);
  return continueRun(c, { operation: "resume", parent_id: id });
});

resultPages.action(["write"], "/evaluations/:id/regrade", "regradeEvaluation", (c) =>
  continueRun(c, { operation: "regrade", parent_id: c.req.param("id"), tasks: [] }),
);

resultPages.action(["write"], "/evaluations/:id/regrade-some", "regradeEvaluation", (c, input) => {
  const only = input.all("only");
  if (only.length === 0) throw new Problem("invalid_request", "Choose at least one task.", ["only"]);
  return continueRun(c, { operation: "regrade", parent_id: c.req.param("id"), ...parse(RegradeEvaluation, { only }) });
});
