import { isApprovable, type TurnCheck } from "../../../core/sessions/record.ts";
import type { Turn, TurnResult } from "../../../core/sessions/session.ts";
import { Badge, Button, Can, Form, Link, path, Section, Status } from "../kit/index.ts";

/** Work that broke off half way breaks no rule, and that is no cause for green. */
export function CheckBadge({ verdict, isUnfinished }: Pick<Turn, "verdict"> & { isUnfinished: boolean }) {
  return verdict === "pass" && isUnfinished ? <Badge>pass, unfinished</Badge> : <Status of={verdict} />;
}

export function Findings({ check: { findings, commands, approvals } }: { check: TurnCheck }) {
  if (findings.length + commands.length + approvals.length === 0) return null;
  return (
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
  );
}

/** The check of the whole branch, as the latest turn that had one left it. */
export function Verdict({
  turn,
  isUnfinished,
  mayAsk,
}: {
  turn: TurnResult | null;
  isUnfinished: boolean;
  mayAsk: boolean;
}) {
  if (!turn?.check) {
    return (
      <Section title="Contract">
        <p class="muted">The branch is checked at the end of each turn.</p>
      </Section>
    );
  }
  const { verdict, contract, findings, commands } = turn.check;
  const hint = `As of turn ${turn.number}.`;
  return (
    <Section title="Contract" hint={hint} actions={<CheckBadge verdict={verdict} isUnfinished={isUnfinished} />}>
      {contract === null && (
        <p class="muted">
          The repository has no contract, so only the session's policy and the rules on tests and secrets apply.
        </p>
      )}
      <Findings check={turn.check} />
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
