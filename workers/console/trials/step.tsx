import { ShallowJson } from "../../../core/models/json.ts";
import { formatAmount } from "../../../core/reports/numbers.ts";
import { type ObservationResult, Step, type ToolCall } from "../../../core/trajectories/atif.ts";
import { cutText } from "../../../core/trajectories/cut.ts";
import { Badge, Code, Fold } from "../kit/index.ts";

const [SHOWN_CHARS, FOLDED_CHARS] = [20_000, 1500];

/** A step that a link leads to is `whole`: nothing in it is cut or folded, since a hit may be anywhere. */
type Whole = { whole: boolean };

const cut = (text: string, whole: boolean) => (whole ? text : cutText(text, SHOWN_CHARS));

function textOf(content: ObservationResult["content"]): string {
  return typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "[an image]").join("\n");
}

/** A lone text, such as a command, reads better without JSON's quoting. */
function argumentsOf(call: ToolCall): string {
  const [first, ...rest] = Object.entries(call.arguments);
  const isCommand = first?.[0] === "command" && typeof first[1] === "string" && rest.length === 0;
  return isCommand ? `$ ${String(first[1])}` : JSON.stringify(call.arguments, null, 2);
}

function Result({ result, whole }: { result: ObservationResult } & Whole) {
  const text = textOf(result.content);
  const title = result.extra?.is_error ? "Error" : "Result";
  if (text.trim() === "") return <p class="muted">{title}: nothing</p>;
  return (
    <Fold title={title} open={whole || text.length <= FOLDED_CHARS}>
      <Code label={title} text={cut(text, whole)} />
    </Fold>
  );
}

function AtifStep({ step, whole }: { step: Step } & Whole) {
  const { source, model_name, metrics, reasoning_content, tool_calls, observation } = step;
  const message = textOf(step.message);
  const resultsOf = (callId: string | null) =>
    observation?.results
      .filter((result) => (result.source_call_id || null) === callId)
      .map((result) => <Result result={result} whole={whole} />);
  const tokens =
    metrics &&
    `${formatAmount("tokens", metrics.prompt_tokens ?? null)} tokens in, ${formatAmount("tokens", metrics.completion_tokens ?? null)} out`;
  const cost = typeof metrics?.cost_usd === "number" && formatAmount("cost_usd", metrics.cost_usd);
  return (
    <>
      <div class="row">
        <Badge tone={source === "agent" ? "info" : "plain"}>{source}</Badge>
        <span class="muted">{[model_name, tokens, cost].filter(Boolean).join(" · ")}</span>
      </div>
      {reasoning_content && (
        <Fold title="Reasoning" open={whole}>
          <p class="prose muted">{cut(reasoning_content, whole)}</p>
        </Fold>
      )}
      {message && <p class="prose">{cut(message, whole)}</p>}
      {tool_calls?.map((call) => (
        <div class="stack">
          <code>
            <strong>{call.function_name}</strong>
          </code>
          <Code label="Arguments" text={cut(argumentsOf(call), whole)} />
          {resultsOf(call.tool_call_id)}
        </div>
      ))}
      {resultsOf(null)}
    </>
  );
}

/** `delegated` is the text of the steps of the subagents that it called. */
export function StepBody({ of, delegated, whole }: { of: unknown; delegated: string } & Whole) {
  if (!ShallowJson.safeParse(of).success) return <p class="muted">This step is nested too deeply to show.</p>;
  const step = Step.safeParse(of).data;
  return (
    <div class="stack">
      {step ? (
        <AtifStep step={step} whole={whole} />
      ) : (
        <Code label="A step that is not ATIF" text={cut(JSON.stringify(of, null, 2), whole)} />
      )}
      {delegated && (
        <Fold title="Subagents" open={whole}>
          <Code label="What its subagents did" text={cut(delegated, whole)} />
        </Fold>
      )}
    </div>
  );
}
