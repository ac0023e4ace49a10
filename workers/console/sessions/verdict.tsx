import { printable } from "../../../core/encoding/text.ts";
import { isApprovable } from "../../../core/sessions/record.ts";
import type { PermissionRequest, TurnResult } from "../../../core/sessions/session.ts";
import { Button, Can, Code, Diff, Field, Form, Link, path, Section, Status, Time } from "../kit/index.ts";
import { deedOf } from "./transcript.tsx";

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
      {call.diff ? <Diff text={call.diff} whole /> : <Code text={printable(deedOf(call))} label="What it would do" />}
      {!call.diff && call.command === null && call.input !== null && (
        <Code text={printable(call.input)} label="Its arguments" />
      )}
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

/** The check of the whole branch, as the latest turn that had one left it. */
export function Verdict({ turn, mayAsk }: { turn: TurnResult | null; mayAsk: boolean }) {
  if (!turn?.check) {
    return (
      <Section title="Contract">
        <p class="muted">The branch is checked at the end of each turn.</p>
      </Section>
    );
  }
  const { verdict, contract, findings, commands, approvals } = turn.check;
  const hint = `As of turn ${turn.number}.`;
  return (
    <Section title="Contract" hint={hint} actions={<Status of={verdict} />}>
      {contract === null && (
        <p class="muted">
          The repository has no contract, so only the session's policy and the rules on tests and secrets apply.
        </p>
      )}
      {findings.length + commands.length + approvals.length > 0 && (
        <ul class="lines">
          {findings.map(({ verdict, path, detail }) => (
            <li>
              <Status of={verdict} /> <code>{path}</code>
              <small>{detail}</small>
            </li>
          ))}
          {approvals.map(({ path, by }) => (
            <li>
              <Status of="approved" /> <code>{path}</code>
              <small>by {by}</small>
            </li>
          ))}
          {commands.map(({ name, command, exit_code }) => (
            <li>
              <Status of={exit_code === 0 ? "passed" : "failed"} /> {name}
              <small>
                <code>{command}</code>
              </small>
            </li>
          ))}
        </ul>
      )}
      {mayAsk && findings.some(isApprovable) && (
        <Can scope="write">
          <Form action={path`/sessions/${turn.session_id}/requests`} inline>
            <Button>Review the changes</Button>
          </Form>
        </Can>
      )}
      {commands.length > 0 && (
        <Link to={path`/sessions/${turn.session_id}/commands?turn=${turn.number}`}>Output of the commands</Link>
      )}
    </Section>
  );
}
