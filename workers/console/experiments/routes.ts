import { cancelExperiment, submitExperiment } from "../../features/experiments/commands.ts";
import { getExperiment } from "../../features/experiments/read.ts";
import { requireNoObstacle } from "../evaluations/resume.tsx";
import { Pages } from "../page/pages.ts";
import { experimentPage, openArms } from "./experiment.tsx";
import { experimentList } from "./list.tsx";

export const experimentPages = new Pages();

experimentPages.page(["read"], "/experiments", experimentList);
experimentPages.page(["read"], "/experiments/:id", experimentPage);

experimentPages.action(["write"], "/experiments/:id/cancel", "cancelExperiment", async (c) => {
  await cancelExperiment(c.var.org, c.req.param("id"));
  return {};
});

experimentPages.action(["write"], "/experiments/:id/resume", "resumeExperiment", async (c, input) => {
  const experiment = await getExperiment(c.var.org, c.req.param("id"));
  await requireNoObstacle(c.var.org, experiment.id, openArms(experiment), input);
  await submitExperiment(c.var.org, { operation: "resume", id: experiment.id });
  return {};
});
