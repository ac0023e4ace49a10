import { configDefaults, defineConfig } from "vitest/config";
import { BaseSequencer, parseCLI, type TestSpecification } from "vitest/node";
import { waitingFiles } from "./test/turns.ts";

/** A file that the command names runs whether or not it is its turn. */
const namesFiles = parseCLI(["vitest", ...process.argv.slice(2)]).filter.length > 0;

/** One of these that started last would run on alone. */
const SLOWEST =
  /(story|console\/(console|forms|states)|hosted-doctor|horizon|model-faults|chaos|deploy|daemon|training\/policy|provider)\.test/;

class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification) => (SLOWEST.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    include: ["{bin,cli,core,sandbox-runner,workers,test}/**/*.test.ts"],
    exclude: [...configDefaults.exclude, ...(namesFiles ? [] : waitingFiles())],
    globalSetup: "test/shared-server.ts",
    setupFiles: "test/require-assertions.ts",
    // These only end a test that hangs. No test asserts on speed.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
    // Many tests mostly wait, so a third keeps two cores busy.
    maxWorkers: 3,
    sequence: { sequencer: SlowestFirst },
  },
});
