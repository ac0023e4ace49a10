import { raw } from "hono/html";
import { type Child, createContext, type JSX, type PropsWithChildren, useContext } from "hono/jsx";
import { type ButtonKind, Fold, Notice } from "./blocks.tsx";
import { type Complaint, complaintsOf, sentenceOf, Typed } from "./refusal.tsx";
import { useVisit, VisitContext } from "./visit.ts";

/** What the fields of a form start from, in place of their own values: a refused form's input, or the page's query. */
const Kept = createContext<{
  input: Pick<FormData | URLSearchParams, "getAll">;
  complaints: Set<Complaint>;
  isQuery: boolean;
} | null>(null);

/** Numbers the fields within their form, so that a refresh finds each under the same id whatever has come above it. */
function Fields({ of, children }: PropsWithChildren<{ of: string }>) {
  let count = 0;
  return (
    <VisitContext.Provider value={{ ...useVisit(), newId: () => `${of}:${count++}` }}>{children}</VisitContext.Provider>
  );
}

interface FormProps {
  /** The path of an action within the org. A refusal finds its form by this, so no two forms on a page share one. */
  action: string;
  /** On one line, as for a lone button. */
  inline?: boolean;
  /** It has a file field. */
  upload?: boolean;
  /** Folds the form away under this title, until it is opened or refused. */
  fold?: string;
}

/** The server does what it asks once, however often it is sent. */
export function Form({ action, inline, upload, fold, children }: PropsWithChildren<FormProps>) {
  const { base, url, refusal: any } = useVisit();
  const refusal = any?.action === base + action ? any : undefined;
  if (refusal) refusal.isShown = true;
  const complaints = new Set(refusal && complaintsOf(refusal.problem));
  const kept = refusal ? { input: refusal.input, complaints, isQuery: false } : null;
  // Drawn first, to learn which complaints are about no field.
  const fields = raw(
    <Kept.Provider value={kept}>
      <Fields of={`form:${action}`}>{children}</Fields>
    </Kept.Provider>,
  );
  const form = (
    <form
      id={`form:${action}`}
      method="post"
      action={base + action}
      class={inline ? "form inline" : "form"}
      enctype={upload ? "multipart/form-data" : undefined}
    >
      <input type="hidden" name="_page" value={url.pathname + url.search} />
      <input type="hidden" name="once" value={crypto.randomUUID()} />
      {complaints.size > 0 && <Notice tone="bad">{[...complaints].map(({ line }) => line).join("\n")}</Notice>}
      {fields}
    </form>
  );
  return fold ? (
    <Fold title={fold} open={Boolean(refusal)}>
      {form}
    </Fold>
  ) : (
    form
  );
}

/** Fields that live in the page's query, and start from it. */
export function Filters({ submit = "Filter", children }: PropsWithChildren<{ submit?: string }>) {
  const { url, newId } = useVisit();
  const id = newId();
  return (
    <form id={id} method="get" action={url.pathname} class="filters">
      <Kept.Provider value={{ input: url.searchParams, complaints: new Set(), isQuery: true }}>
        <Fields of={id}>{children}</Fields>
      </Kept.Provider>
      <Button kind="normal">{submit}</Button>
    </form>
  );
}

/** `confirm` is a question that the browser asks first. */
export function Button(
  props: PropsWithChildren<{ kind?: ButtonKind; confirm?: string; name?: string; value?: string; disabled?: boolean }>,
) {
  const { kind = "primary", confirm, children, ...rest } = props;
  return (
    <button type="submit" class={`button ${kind}`} data-confirm={confirm} {...rest}>
      {children}
    </button>
  );
}

interface Labelled {
  name: string;
  label: string;
  hint?: Child;
}

function useField({ name, label, hint }: Labelled) {
  const [id, kept] = [useVisit().newId(), useContext(Kept)];
  const found = kept?.input.getAll(name).filter((value) => typeof value === "string");
  const values = kept?.isQuery && found?.length === 0 ? undefined : found;
  const own = [...(kept?.complaints ?? [])].filter(({ field }) =>
    `${field?.replace("[", ".")}.`.startsWith(`${name}.`),
  );
  for (const complaint of own) kept?.complaints.delete(complaint);
  const wrong = own.length > 0 && (
    <p class="wrong" id={`${id}-wrong`} role="alert">
      {own.map((complaint) => sentenceOf(complaint, label)).join(" ")}
    </p>
  );
  const note = hint && <small id={`${id}-hint`}>{hint}</small>;
  const described = {
    "aria-describedby": [wrong && `${id}-wrong`, hint && `${id}-hint`].filter(Boolean).join(" ") || undefined,
    "aria-invalid": wrong ? "true" : undefined,
  };
  const wrap = (control: Child, isText = false) => (
    <div class="field">
      <label for={id}>{label}</label>
      {control}
      {wrong}
      {note}
      {isText && !kept?.isQuery && <Typed name={name} label={label} />}
    </div>
  );
  return { values, attributes: { id, name, ...described }, described, wrong, note, wrap };
}

/** An input. One of the type `password`, which every secret needs, is never sent back or kept. */
export function Field(props: Labelled & JSX.IntrinsicElements["input"]) {
  const { name, label, hint, value, ...rest } = props;
  const { values, attributes, wrap } = useField({ name, label, hint });
  const isText = rest.type !== "password" && rest.type !== "file";
  return wrap(<input {...attributes} {...rest} value={isText ? (values?.[0] ?? value) : undefined} />, isText);
}

export function TextArea({
  name,
  label,
  hint,
  value,
  ...rest
}: Labelled & { value?: string } & JSX.IntrinsicElements["textarea"]) {
  const { values, attributes, wrap } = useField({ name, label, hint });
  // A browser drops the first line end in a textarea.
  return wrap(<textarea rows={4} {...attributes} {...rest}>{`\n${values?.[0] ?? value ?? ""}`}</textarea>, true);
}

export type Option = string | { value: string; label: string; hint?: Child };
const spell = (option: Option) => (typeof option === "string" ? { value: option, label: option } : option);

export function Select(
  props: Labelled & { options: readonly Option[]; value?: string | undefined; required?: boolean },
) {
  const { values, attributes, wrap } = useField(props);
  const chosen = values?.[0] ?? props.value;
  return wrap(
    <select {...attributes} required={props.required}>
      {props.options.map(spell).map(({ value, label }) => (
        <option value={value} selected={value === chosen}>
          {label}
        </option>
      ))}
    </select>,
  );
}

/** Radio buttons, or with `many`, checkboxes. */
export function Choices(
  props: Labelled & { options: readonly Option[]; many?: boolean; values?: readonly string[]; required?: boolean },
) {
  const { name, label, options, many, required } = props;
  const { values, described, wrong, note } = useField(props);
  const chosen = values ?? props.values ?? [];
  return (
    <fieldset class="field">
      <legend>{label}</legend>
      {wrong}
      {options.map(spell).map((option) => (
        <label class="choice">
          <input
            type={many ? "checkbox" : "radio"}
            name={name}
            value={option.value}
            checked={chosen.includes(option.value)}
            required={required && !many}
            {...(wrong && described)}
          />
          <span>
            {option.label}
            {option.hint && <small>{option.hint}</small>}
          </span>
        </label>
      ))}
      {note}
    </fieldset>
  );
}

interface PressProps {
  action: string;
  kind?: ButtonKind;
  confirm?: string;
  /** Sent with it. */
  values?: Record<string, string>;
}

/** A form that is only a button. */
export function Press({ action, kind = "normal", confirm, values = {}, children }: PropsWithChildren<PressProps>) {
  return (
    <Form action={action} inline>
      {Object.entries(values).map(([name, value]) => (
        <input type="hidden" name={name} value={value} />
      ))}
      <Button kind={kind} confirm={confirm}>
        {children}
      </Button>
    </Form>
  );
}
