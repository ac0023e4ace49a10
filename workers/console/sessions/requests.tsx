import { printable } from "../../../core/encoding/text.ts";
import type { Proposal } from "../../../core/sessions/proposal.ts";
import { type PermissionRequest, turnNumberOf } from "../../../core/sessions/session.ts";
import { Button, Can, Code, Diff, Field, Form, path, Status, Time } from "../kit/index.ts";
import { deedOf } from "./transcript.tsx";

/** All that an approval covers. */
function Asked({ call }: { call: Proposal }) {
  if (call.diff) return <Diff text={call.diff} whole />;
  return (
    <>
      <Code text={printable(deedOf(call))} label="What it would do" />
      {call.command === null && call.input !== null && <Code text={printable(call.input)} label="Its arguments" />}
    </>
  );
}

export function Pending({ request: { id, session_id, call, reason, created_at } }: { request: PermissionRequest }) {
  const deed = call.kind === "other" ? "use a tool" : call.kind.replace("_", " ");
  return (
    <section class="card stack finding warn" id={`request-${id}`}>
      <div class="row">
        <h2>{call.diff ? "A change needs approval" : `The agent asks to ${deed}`}</h2>
        <span class="muted">
          <Time at={created_at} />
        </span>
      </div>
      <p class="prose">{reason}</p>
      <Asked call={call} />
      <Can scope="write">
        <Form action={path`/sessions/${session_id}/requests/${id}`} inline>
          {/* Enter in the note would press the first button. A disabled one makes it press none. */}
          <button type="submit" disabled hidden />
          <Field name="note" label="Note for the agent (optional)" maxlength={2000} size={40} />
          <Button name="answer" value="approved">
            Approve
          </Button>
          <Button name="answer" value="denied" kind="danger">
            Deny
          </Button>
        </Form>
      </Can>
    </section>
  );
}

export function Settled({ request }: { request: PermissionRequest }) {
  const { id, turn_id, call, reason, status, decided_at, decided_by, note } = request;
  return (
    <section class="card stack" id={`settled-${id}`}>
      <div class="row">
        <h2>Turn {turnNumberOf(turn_id)}</h2>
        <Status of={status} />
        <span class="muted">
          {status !== "withdrawn" && `by ${decided_by?.name ?? "Assay"} · `}
          <Time at={decided_at} />
        </span>
      </div>
      {note && <p class="prose">{note}</p>}
      <p class="prose muted">{reason}</p>
      <Asked call={call} />
    </section>
  );
}
