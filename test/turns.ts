// Long journeys take turns, so that `npm test` stays short. No test of isolation, secrets or tenancy belongs here.
import { sampleOf } from "./breadth.ts";

/** Each turn takes about as long as the others. */
export const TURNS = {
  "the tour and restarts": [
    "test/story.test.ts",
    "test/loop-restarts.test.ts",
    "test/session-restarts.test.ts",
    "test/assignment-faults.test.ts",
    "test/loop-commands.test.ts",
    "test/agent-setup.test.ts",
    "test/chaos/chaos.test.ts",
    "cli/training/export.test.ts",
  ],
  "deployment and the daemon": [
    "cli/deploy/deploy.test.ts",
    "test/backup.test.ts",
    "cli/local/daemon.test.ts",
    "test/crashes.test.ts",
    "test/sleep.test.ts",
    "test/github-actions.test.ts",
    "test/console/accounts.test.ts",
    "test/push-restarts.test.ts",
  ],
  "agents, models and drafting": [
    "test/task-tools.test.ts",
    "test/model-faults.test.ts",
    "test/byo-examples.test.ts",
    "test/agent-clis.test.ts",
    "test/loop-agents.test.ts",
    "cli/contracts/drafting.test.ts",
    "test/console/model-run.test.ts",
  ],
  "the catalog, task checks and the engine's faults": [
    "test/horizon.test.ts",
    "cli/task-checks/catalog.test.ts",
    "cli/task-checks/cheats.test.ts",
    "cli/task-checks/init.test.ts",
    "cli/task-checks/suite.test.ts",
    "test/engine-faults.test.ts",
    "test/webhooks.test.ts",
    "test/console/evidence.test.ts",
  ],
  "the console, training and machine faults": [
    "test/console/console.test.ts",
    "cli/training/policy.test.ts",
    "test/machine-faults.test.ts",
    "test/experiment.test.ts",
    "test/loop-dependencies.test.ts",
  ],
  "microVMs, leases, benchmarks and the console's states": [
    "test/console/states.test.ts",
    "test/microvm-images.test.ts",
    "test/hosted-doctor.test.ts",
    "test/lost-leases.test.ts",
    "test/console/benchmarks.test.ts",
  ],
  "the console's forms": ["test/console/forms.test.ts", "test/console/refusals.test.ts"],
};

/** The files whose turn it is not. */
export function waitingFiles(): string[] {
  const taken = sampleOf(Object.keys(TURNS));
  return Object.entries(TURNS).flatMap(([name, files]) => (taken.includes(name) ? [] : files));
}
