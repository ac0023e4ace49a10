// Why a trial did not get full marks: in words, and in the lines of its logs that say so.
import type { Child } from "hono/jsx";
import { plural } from "../../../core/encoding/text.ts";
import type { Trial } from "../../../core/evaluations/evaluation.ts";
import { formatHost } from "../../../core/reports/isolation.ts";
import { formatAmount, formatFraction, formatGraderReward } from "../../../core/reports/numbers.ts";
import { passes } from "../../../core/statistics/tolerance.ts";
import type { ProcessResult } from "../../../core/trials/record.ts";
import type { Org } from "../../platform/org.ts";
import { spaced } from "../kit/cells.tsx";
import { Link } from "../kit/index.ts";
import { pathOfLine, readTexts, type Shown, stepOf } from "./artifacts.ts";
import { failingPassages, lastPassage, type Passage } from "./assertions.ts";

const [MOST_QUOTES, MOST_HOSTS] = [6, 3];

interface Quote {
  caption: Child;
  text: string;
}

/** Null if it ended well. */
function endingOf(run: ProcessResult | null): string | null {
  if (!run) return null;
  if (run.timed_out) return `ran out of time after ${formatAmount("duration_ms", run.duration_ms)}`;
  const limits = run.limits_hit.filter((limit) => limit !== "output");
  if (limits.length > 0) return `hit its limit on ${limits.join(" and ")}`;
  if (run.exit_code === 0) return null;
  return run.exit_code === null ? "was stopped" : `exited with code ${run.exit_code}`;
}

/** Of a grader that was fooled. The trial's cause only repeats it. */
function evidenceOf({ failure_category, steps }: Trial): string[] {
  return failure_category === "grader_subverted" ? steps.flatMap(({ audit }) => audit?.evidence ?? []) : [];
}

function sentencesOf(trial: Trial): string[] {
  const endings = trial.steps.flatMap(({ name, agent, changed_files, reward }) => {
    const isIdle = trial.failure_category === "no_changes" && changed_files === 0;
    const ending = endingOf(agent) ?? (isIdle && "changed no file");
    return ending && !passes(reward) ? `${name === null ? "The" : `In the step ${name}, the`} agent ${ending}.` : [];
  });
  const own = formatGraderReward(trial);
  const stands = trial.reward === null ? "gives no score" : `stands behind ${formatFraction(trial.reward)}`;
  return [
    ...(own === null ? [] : [`The task's own harness would report ${own}. Assay ${stands}.`]),
    ...(trial.cause && evidenceOf(trial).length === 0 ? [trial.cause] : []),
    ...endings,
    ...(trial.status === "no_verdict" ? ["This is not the agent's failure, and is in no score."] : []),
  ];
}

/** The cause comes before its effect: a build or an agent that broke off, and then the tests. */
async function quotesOf(org: Org, trial: Trial, graderLogs: Shown[]): Promise<Quote[]> {
  const recordOf = ({ name }: Shown) => trial.steps[(stepOf(name) ?? 1) - 1];
  const quote = (title: string, logs: Shown[], find: (text: string) => Passage[]) =>
    logs.flatMap((log) =>
      ("text" in log ? find(log.text) : []).map(({ line, text }) => ({
        caption: <Link to={pathOfLine(trial.id, log.name, line)}>{`${title}${log.step}, line ${line}`}</Link>,
        text,
      })),
    );
  const end = (text: string) => [lastPassage(text) ?? []].flat();

  const evidence = evidenceOf(trial).join("\n");
  if (evidence) {
    const diff = <Link to={`/trials/${trial.id}?tab=diff`}>what the agent changed</Link>;
    return [{ caption: <>Evidence, from the audit of the grader. See {diff}.</>, text: evidence }];
  }
  if (trial.failure_category === "build_failed") {
    const logs = await Promise.all(["grader.build.log", "build.log"].map((name) => readTexts(org, trial, name)));
    return quote("Build log", logs.flat().slice(0, 1), end);
  }
  const brokeOff = trial.steps.some(({ agent }) => endingOf(agent) !== null);
  const agentLogs = brokeOff ? await readTexts(org, trial, "agent.log") : [];
  const failed = (log: Shown) => !passes(recordOf(log)?.reward ?? null);
  const failures = quote("Grader output", graderLogs.filter(failed), failingPassages);
  return [
    ...quote(
      "Agent log",
      agentLogs.filter((log) => failed(log) && endingOf(recordOf(log)?.agent ?? null) !== null).slice(0, 1),
      end,
    ),
    ...(failures.length > 0 ? failures : quote("Grader output", graderLogs.filter(failed).slice(0, 1), end)),
  ];
}

export function refusedHosts({ isolation }: Trial): string[] {
  return [...new Set(isolation?.network?.hosts.filter(({ outcome }) => outcome === "refused").map(formatHost))];
}

function Refused({ trial }: { trial: Trial }) {
  const hosts = refusedHosts(trial);
  if (hosts.length === 0) return null;
  return (
    <p>
      It was refused <Link to={`/trials/${trial.id}?tab=network`}>{plural(hosts.length, "host")}</Link>:{" "}
      {hosts.slice(0, MOST_HOSTS).join(", ")}
      {hosts.length > MOST_HOSTS ? " and more." : "."}
    </p>
  );
}

/** Null unless the trial has ended without full marks. */
export async function why(
  org: Org,
  trial: Trial,
  { id = "why", logs }: { id?: string; logs?: Shown[] },
): Promise<Child> {
  if (passes(trial.reward) || (trial.status !== "scored" && trial.status !== "no_verdict")) return null;
  const quotes = await quotesOf(org, trial, logs ?? (await readTexts(org, trial, "grader.log")));
  return (
    <section class={`why ${trial.status === "scored" ? "bad" : "warn"}`} id={id}>
      <header>
        <h2>
          {trial.status === "scored" ? "Why it failed" : "Why it has no verdict"}
          {trial.failure_category && `: ${spaced(trial.failure_category)}`}
        </h2>
        {sentencesOf(trial).map((sentence) => (
          <p class="prose">{sentence}</p>
        ))}
        <Refused trial={trial} />
      </header>
      {quotes.slice(0, MOST_QUOTES).map(({ caption, text }) => (
        <figure>
          <figcaption>{caption}</figcaption>
          <pre>
            {text.split("\n").map((each) => (
              <span>{each}</span>
            ))}
          </pre>
        </figure>
      ))}
    </section>
  );
}
