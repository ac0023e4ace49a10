import type { Problem } from "../../../core/problems.ts";
import { Notice } from "./blocks.tsx";
import { Command } from "./text.tsx";
import type { Refusal } from "./visit.ts";

/** One line of a problem. A field that shows it takes it out of its form's list. */
export interface Complaint {
  field: string | undefined;
  line: string;
}

export function complaintsOf({ message, fields = [] }: Problem): Complaint[] {
  const fieldOf = (line: string) => fields.find((field) => line.startsWith(`${field}: `));
  const lines = message.split("\n");
  return lines.some(fieldOf)
    ? lines.map((line) => ({ field: fieldOf(line), line }))
    : [{ field: fields[0], line: message }];
}

/** "name: is required" becomes "Name is required." A line with no such start is a sentence already. */
export function sentenceOf({ field, line }: Complaint, label: string): string {
  if (!line.startsWith(`${field}: `)) return line;
  const words = line.slice(`${field}: `.length);
  const text = /^(is|has|must|may|needs|cannot) /.test(words) ? `${label} ${words}` : words;
  return text.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase()) + (/[.?!]$/.test(text) ? "" : ".");
}

/** Sent beside a field that holds no secret. Only such a field is shown once its form has gone. */
export function Typed({ name, label }: { name: string; label: string }) {
  return <input type="hidden" name={`_typed.${name}`} value={label} />;
}

/** What was typed into a refused form that is no longer there. */
export function Unsent({ refusal: { input } }: { refusal: Refusal }) {
  const typed = [...input].flatMap(([key, label]) => {
    const text = key.startsWith("_typed.") && input.get(key.slice("_typed.".length));
    return typeof label === "string" && typeof text === "string" && text.trim() ? [{ label, text }] : [];
  });
  if (typed.length === 0) return null;
  return (
    <Notice tone="plain" title="What you typed was not saved">
      {typed.map(({ label, text }) => (
        <div>
          <small>{label}</small>
          <Command text={text} />
        </div>
      ))}
    </Notice>
  );
}

/** What drafts.js says of the text that it has kept. */
export function DraftNotices() {
  const discard = (
    <button type="button" class="button">
      Discard
    </button>
  );
  return (
    <>
      <template id="restored">
        <div class="row restored" role="status">
          <small>This is what you had typed. It is not saved.</small>
          {discard}
        </div>
      </template>
      <template id="orphan">
        <Notice tone="warn" title="What you typed was not saved, and its form has gone">
          <div class="field" />
          <div>{discard}</div>
        </Notice>
      </template>
      <aside id="orphans" class="stack" aria-label="Text that was not saved" />
    </>
  );
}
