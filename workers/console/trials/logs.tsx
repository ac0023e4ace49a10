import type { Child } from "hono/jsx";
import type { Trial } from "../../../core/evaluations/evaluation.ts";
import { cutText } from "../../../core/trajectories/cut.ts";
import { baseName, isInTranscript } from "../../../core/transcripts/transcript.ts";
import type { Org } from "../../platform/org.ts";
import { artifactsOf, readText } from "../evidence/artifacts.ts";
import { linesOf } from "../evidence/assertions.ts";
import { Texts } from "../evidence/evidence.tsx";
import { Empty, Window } from "../kit/index.ts";
import { chosenFile, Files } from "./files.tsx";

/** The line that the address names has more room, since a hit may be anywhere in it. */
const [LINES_A_PAGE, LINE_CHARS, CITED_CHARS] = [500, 2000, 200_000];

const TITLES: Record<string, string> = {
  "agent.log": "What the agent printed",
  "grader.log": "What the grader printed",
  "build.log": "What the image's build printed",
  "hosts.log": "Each host that was asked for",
};

function titleOf(name: string): string {
  const own = baseName(name).replace(/^grader\.(?!log$)/, "");
  const service = /^service-(.*)\.log$/.exec(own)?.[1];
  const title = service === undefined ? (TITLES[own] ?? own) : `What the service ${service} printed`;
  return own === baseName(name) ? title : `${title}, in the regrade`;
}

function Lines({ text, line }: { text: string; line: number }) {
  if (text.trim() === "") return <p class="muted">It printed nothing.</p>;
  const lines = linesOf(text);
  const skipped = Math.floor((Math.min(line, lines.length) - 1) / LINES_A_PAGE) * LINES_A_PAGE;
  const window = <Window noun="Lines" name="line" from={skipped + 1} size={LINES_A_PAGE} total={lines.length} />;
  return (
    <>
      {window}
      <div class="diff log">
        <pre>
          {lines.slice(skipped, skipped + LINES_A_PAGE).map((each, at) => {
            const number = skipped + at + 1;
            return (
              <span id={`line-${number}`} data-line={number}>
                {cutText(each, number === line ? CITED_CHARS : LINE_CHARS)}
              </span>
            );
          })}
        </pre>
      </div>
      {window}
    </>
  );
}

/** One of the trial's logs, by the line. A citation may name any other text that a search reads, such as a diff. */
export async function logs(org: Org, trial: Trial, { file, line }: { file?: string; line: number }): Promise<Child> {
  const files = artifactsOf(trial, (name) => name.endsWith(".log") || (name === file && isInTranscript(name)));
  const current = chosenFile(files, file ?? files.find(({ name }) => baseName(name) === "agent.log")?.name);
  if (!current) return <Empty title="No logs" hint="Nothing that this trial printed was recorded." />;
  const isCached = trial.isolation?.image.used.startsWith("sha256:") && !files.some(({ name }) => name === "build.log");
  return (
    <>
      <Files label="Logs" files={files} current={current} queryOf={(name) => ({ file: name, line: undefined })} />
      <Texts
        title={titleOf(current.name)}
        shown={[await readText(org, trial, current)]}
        draw={(text) => <Lines text={text} line={line} />}
      />
      {isCached && <p class="muted">There is no build log: the runner had the image already, or it needed no RUN.</p>}
    </>
  );
}
