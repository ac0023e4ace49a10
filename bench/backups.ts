// Time and memory of backups and restores. The journey fails unless every list is the same and every result verifies.
import { backupJourney, type Watch } from "../test/backup-journey.ts";
import { commandLineOf, descendantsOf } from "../test/processes.ts";
import { type Figure, figure, type Row } from "./frame.ts";
import { peakOf } from "./usage.ts";

/** Of the largest process of this program that the command is, or has started. */
function peakUnder(pid: number, program: string): number {
  const family = [pid, ...descendantsOf(pid)].filter((each) => commandLineOf(each)[0]?.endsWith(program));
  return Math.max(0, ...family.map(peakOf));
}

export const measure: Row = async function* ({ quick }) {
  const sizes = { evaluations: quick ? 1 : 10, trialsEach: 1000, sessions: quick ? 2 : 10, reviews: 100 };
  const measured: Promise<Figure[]>[] = [];
  const watch: Watch = (name, pid, done) => {
    const started = performance.now();
    let [own, workerd] = [0, 0];
    const timer = setInterval(() => {
      [own, workerd] = [Math.max(own, peakUnder(pid, "node")), Math.max(workerd, peakUnder(pid, "workerd"))];
    }, 100);
    const figures = done.then((outcome) => {
      clearInterval(timer);
      const { bytes } = outcome.json() as { bytes?: number };
      return [
        figure(name, [(performance.now() - started) / 1000], "s"),
        figure(`${name}, the command's peak memory`, [own], "MB"),
        ...(workerd === 0 ? [] : [figure(`${name}, its workerd's peak memory`, [workerd], "MB")]),
        ...(bytes === undefined ? [] : [figure(`${name}, its file`, [bytes / 2 ** 20], "MB")]),
      ];
    });
    // The journey reports a command that fails.
    measured.push(figures.catch(() => []));
  };
  const [inHome, inDeployment] = await backupJourney(sizes, watch);
  yield `${inHome} results verified in the restored home, and ${inDeployment} in the restored deployment.`;
  yield* (await Promise.all(measured)).flat();
};
