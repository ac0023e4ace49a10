import { CLI_NAMES } from "../../../core/agents/clis/index.ts";
import { CannedScript, takes } from "../../../core/agents/spec.ts";
import { utf8 } from "../../../core/encoding/bytes.ts";
import { ConfigFile } from "../../../core/encoding/config-file.ts";
import { DEFAULT_POOL } from "../../../core/jobs/protocol.ts";
import { LIMITS } from "../../../core/limits.ts";
import { Choices, Field, Fold, Link, Select, TextArea, useVisit } from "../kit/index.ts";
import type { Input } from "../page/input.ts";

const AGENTS = [
  { value: "oracle", label: "oracle: the task's own solution" },
  { value: "nop", label: "nop: does nothing" },
  { value: "reference", label: "reference: Assay's tool loop" },
  ...CLI_NAMES,
  { value: "byo", label: "byo: a command of your own" },
  { value: "acp", label: "acp: a command that speaks ACP" },
  { value: "script", label: "script: a plain command, with no model" },
  { value: "canned", label: "canned: a list of steps, with no model" },
];

const NETWORKS = [
  { value: "task", label: "As each task declares" },
  { value: "none", label: "None" },
];

const ADVANCED = ["concurrency", "max_cost_usd", "max_trial_cost_usd", "seed", "pool", "host_image"];

/** The agent and the settings of an evaluation. The style sheet shows only the fields that the chosen agent has. With `compares`, several models make an experiment. */
export function RunSettings({ pool, compares }: { pool?: string; compares?: boolean }) {
  const { url, refusal } = useVisit();
  return (
    <div class="form run-settings">
      <Select name="agent" label="Agent" options={AGENTS} value={url.searchParams.get("agent") ?? undefined} />
      <div class="for-model">
        <Field
          name="agent.model"
          label="Model"
          placeholder="anthropic/claude-sonnet-5-5"
          hint={
            <>
              Its key comes from the org's <Link to="/settings/credentials">credentials</Link>, or else from the runner.
              {compares && " Name several, with commas, to compare them in an experiment."}
            </>
          }
        />
      </div>
      <div class="for-instructions">
        <TextArea name="agent.instructions" label="Extra instructions" rows={2} />
      </div>
      <div class="for-command">
        <TextArea
          name="agent.command"
          label="Command"
          class="mono"
          rows={3}
          hint="Runs in the agent's sandbox. The instruction is in the file $ASSAY_INSTRUCTION, and byo also gets it on standard input."
        />
      </div>
      <div class="for-steps">
        <TextArea
          name="agent.steps"
          label="Steps"
          class="mono"
          placeholder={"- write: notes.txt\n  content: one\n- run: sh test.sh"}
          hint="As YAML or JSON. Without any, it copies the instruction to a file."
        />
      </div>
      <div class="for-label">
        <Field name="agent.label" label="Label" maxlength={100} hint="Names this configuration in reports." />
      </div>
      <Field name="repeats" label="Repeats of each task" type="number" min={1} max={LIMITS.repeats} value="1" />
      <Fold title="More settings" open={refusal?.problem.fields?.some((field) => ADVANCED.includes(field))}>
        <div class="pair">
          <Field name="concurrency" label="Trials at once" type="number" min={1} max={LIMITS.concurrency} />
          <Field name="max_cost_usd" label="Budget in USD" type="number" min={0} step="any" />
          <Field name="max_trial_cost_usd" label="Budget of each trial in USD" type="number" min={0} step="any" />
          <Field name="seed" label="First seed of a pack" type="number" min={0} placeholder="0" />
          <Field
            name="pool"
            label="Pool of runners"
            placeholder={DEFAULT_POOL}
            value={url.searchParams.get("pool") ?? pool}
          />
        </div>
        <Select name="network" label="Network" options={NETWORKS} />
        {compares && (
          <Choices
            name="stop_early"
            label="With several models"
            many
            options={[{ value: "true", label: "Stop once one is shown to be best" }]}
          />
        )}
        <Choices
          name="host_image"
          label="Images"
          many
          options={[{ value: "true", label: "Let the runner's toolchain stand in" }]}
        />
      </Fold>
    </div>
  );
}

function agentOf({ values }: Input, model: string | undefined): object {
  const { agent: name = "", "agent.label": label, "agent.steps": steps } = values;
  if (name === "oracle" || name === "nop") return { name };
  if (name === "canned")
    return { name, label, steps: steps && new ConfigFile("Steps", utf8(steps)).yaml(CannedScript) };
  if (!takes(name, "command")) return { name, label, model: model ?? "", instructions: values["agent.instructions"] };
  return { name, label, command: values["agent.command"] ?? "", ...(name === "acp" && { model }) };
}

/** What `RunSettings` sent, as the API would get it. */
export function runSettingsOf(input: Input, model = input.values["agent.model"]?.trim()): object {
  const numbers = ["repeats", "concurrency", "max_cost_usd", "max_trial_cost_usd", "seed"].map(
    (name) => [name, input.number(name)] as const,
  );
  const { project, pool, network, host_image } = input.values;
  // Through JSON, so that a field that was left blank is as absent as it would be in a request.
  const request = {
    ...Object.fromEntries(numbers),
    project,
    pool,
    network,
    host_image: host_image === "true",
    agent: agentOf(input, model),
  };
  return JSON.parse(JSON.stringify(request)) as object;
}
