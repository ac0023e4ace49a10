import type { Tool } from "../../../core/worlds/tools.ts";
import { Button, Field, Form, Notice, path, Select, TextArea, useVisit } from "../kit/index.ts";
import { type Parameter, parametersOf, WHOLE } from "./parameters.ts";

function ParameterField({ of: { name, field, kind, required, description, choices } }: { of: Parameter }) {
  const shared = { name: field, label: required ? name : `${name} (optional)`, hint: description, required };
  if (kind === "choice") return <Select {...shared} options={[{ value: "", label: "" }, ...choices]} />;
  if (kind === "number") return <Field {...shared} type="number" step="any" />;
  if (kind === "json") return <TextArea {...shared} hint={`${description} As JSON.`} class="mono" rows={3} />;
  return kind === "text" ? <TextArea {...shared} rows={3} /> : <Field {...shared} autocomplete="off" />;
}

export const SPENT = "This episode has used all its calls. Finish and grade it, or start again.";

export function ToolForm({ id, tool, isSpent }: { id: string; tool: Tool; isSpent: boolean }) {
  const { refusal } = useVisit();
  const parameters = parametersOf(tool);
  return (
    <Form action={path`/environments/${id}/calls/${tool.name}`}>
      {isSpent && !refusal && <Notice tone="warn">{SPENT}</Notice>}
      <p class="muted prose">{tool.description}</p>
      {parameters?.map((parameter) => <ParameterField of={parameter} />) ?? (
        <TextArea name={WHOLE} label="Arguments" hint="As JSON." class="mono" value="{}" />
      )}
      <Button disabled={isSpent}>Call {tool.name}</Button>
    </Form>
  );
}
