import { Client } from "../../cli/client/client.ts";
import { Reviews } from "../../cli/client/reviews.ts";
import { pushTasks } from "../../cli/tasks/push.ts";
import { Connection } from "../../sandbox-runner/engine/client/connection.ts";
import { loadTasks } from "../../sandbox-runner/engine/task-files/load.ts";
import { MARKUP } from "../browser.ts";
import type { Person } from "../people.ts";
import { playTrials } from "../played-trial.ts";
import { writeTask } from "../tasks.ts";

/** A disputed review of somebody else's task, which waits for the owner to adjudicate. */
export async function seed({ url, owner, client }: { url: string; owner: Person; client: Client }): Promise<string[]> {
  const [author, first, second] = await Promise.all([
    owner.recruit("member"),
    owner.recruit("reviewer"),
    owner.recruit("reviewer"),
  ]);
  const authors = new Client(new Connection({ url, apiKey: (await author.makeKey("member")).key }));
  await pushTasks(authors, await loadTasks([writeTask({ "instruction.md": `Greet. ${MARKUP}` }, "reviewed")]));
  const evaluation = await playTrials(client, "reviewed", { "grader.log": "1 passed" });
  const review = await new Reviews(client.connection).request({ trial_id: `${evaluation}.0`, note: MARKUP });
  await first.call(`/reviews/${review.id}/verdicts`, { json: { verdict: "accept", rationale: MARKUP } });
  await second.call(`/reviews/${review.id}/verdicts`, { json: { verdict: "reject", rationale: "It says no hello." } });
  return ["/reviews", "/reviews/all", "/reviews/agreement", `/reviews/${review.id}`];
}
