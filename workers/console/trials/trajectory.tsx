import type { Child } from "hono/jsx";
import { z } from "zod";
import { parseJson } from "../../../core/encoding/shapes.ts";
import type { Trial } from "../../../core/evaluations/evaluation.ts";
import { fieldsOf, itemsOf } from "../../../core/models/json.ts";
import { baseName, isInTranscript, passagesIn, transcriptOf } from "../../../core/transcripts/transcript.ts";
import type { Org } from "../../platform/org.ts";
import { artifactsOf, readText } from "../evidence/artifacts.ts";
import { Texts } from "../evidence/evidence.tsx";
import { Empty, Field, Filters, Notice, useVisit, Window, withQuery } from "../kit/index.ts";
import { chosenFile, Files } from "./files.tsx";
import { StepBody } from "./step.tsx";

const STEPS_A_PAGE = 20;

/** Where in a trial's trajectories the page is. */
export interface Place {
  file?: string | undefined;
  /** By position, from 1, as a citation counts. */
  step?: number | undefined;
  /** Comes before the query's `file` and `step`, on a page with two trajectories. */
  prefix?: string;
  /** The id of the part of the page that its links lead back to. */
  anchor?: string;
}

/** By the number of the step that called them, as search and audit cite them. */
function delegatedIn(text: string): Map<number, string> {
  const { steps } = transcriptOf([{ name: "trajectory.json", text }]);
  const textOf = (all: typeof steps) => all.flatMap(passagesIn).flatMap((passage) => passage.text || []);
  return new Map(
    [...Map.groupBy(steps, ({ number }) => number)].map(([number, [, ...rest]]) => [number, textOf(rest).join("\n\n")]),
  );
}

function GoToStep({ name, most }: { name: string; most: number }) {
  const kept = [...useVisit().url.searchParams].filter(([key]) => key !== name);
  return (
    <Filters submit="Go">
      {kept.map(([key, value]) => (
        <input type="hidden" name={key} value={value} />
      ))}
      <Field name={name} label="Step" type="number" min={1} max={most} />
    </Filters>
  );
}

/** Only the steps that are shown are checked against the format, so a long trajectory costs little more than its parsing. */
function Steps({ text, place: { step, prefix = "", anchor } }: { text: string; place: Place }) {
  const { url } = useVisit();
  const document = fieldsOf(parseJson(z.unknown(), text));
  const steps: unknown[] = Array.isArray(document.steps) ? document.steps : [];
  if (steps.length === 0)
    return <Notice tone="warn">This trajectory has no steps that can be read. Download it from Artifacts.</Notice>;
  const delegated = itemsOf(document.subagent_trajectories).length > 0 ? delegatedIn(text) : null;
  const [name, cited] = [`${prefix}step`, step && Math.min(step, steps.length)];
  const skipped = (cited ?? 1) - 1;
  const window = (
    <Window noun="Steps" name={name} from={skipped + 1} size={STEPS_A_PAGE} total={steps.length} anchor={anchor} />
  );
  return (
    <>
      {steps.length > STEPS_A_PAGE && (
        <div class="under">
          <GoToStep name={name} most={steps.length} />
          {window}
        </div>
      )}
      <ol class="steps" start={skipped + 1}>
        {steps.slice(skipped, skipped + STEPS_A_PAGE).map((each, at) => {
          const number = skipped + at + 1;
          const id = `${name}-${number}`;
          return (
            <li id={id}>
              <a
                class="ordinal"
                href={`${withQuery(url, { [name]: number })}#${id}`}
                aria-label={`Step ${number}`}
                autofocus={number === cited && anchor !== undefined}
              >
                {number}
              </a>
              <StepBody of={each} delegated={delegated?.get(number) ?? ""} whole={number === cited} />
            </li>
          );
        })}
      </ol>
      <div class="row pager">{window}</div>
    </>
  );
}

/** A task with steps has a trajectory for each, and another harness may write several. */
export async function trajectory(org: Org, trial: Trial, place: Place): Promise<Child> {
  const { prefix = "", anchor } = place;
  const files = artifactsOf(trial, (name) => name.endsWith(".json") && isInTranscript(name));
  const current = chosenFile(files, place.file ?? files.find(({ name }) => baseName(name) === "trajectory.json")?.name);
  if (!current) return <Empty title="No trajectory" hint="No step of the agent was recorded." />;
  const queryOf = (name: string) => ({ [`${prefix}file`]: name, [`${prefix}step`]: undefined });
  return (
    <>
      <Files label="Trajectories" files={files} current={current} queryOf={queryOf} anchor={anchor} />
      <Texts
        title="What the agent did"
        shown={[await readText(org, trial, current)]}
        draw={(text) => <Steps text={text} place={place} />}
      />
    </>
  );
}
