import type { Loop } from "../../../core/loops/loop.ts";
import { Facts, Link, path, Section, Status } from "../kit/index.ts";
import { Commit, sessionIdOf } from "./phases.tsx";

/** The verified code without the agents' notes, and what the contract makes of it. */
export function Result({ loop }: { loop: Loop }) {
  if (!loop.result) return null;
  const [{ branch, commit, check, commands }, builder] = [loop.result, sessionIdOf(loop, "builder")];
  const findings = check?.findings ?? [];
  return (
    <Section title="Result" actions={check && <Status of={check.status} />}>
      <Facts of={{ Branch: <code>{branch}</code>, Commit: <Commit id={commit} /> }} />
      {findings.length + commands.length > 0 && (
        <ul class="lines">
          {findings.map(({ outcome, path, detail }) => (
            <li>
              <Status of={outcome} /> <code>{path}</code>
              <small>{detail}</small>
            </li>
          ))}
          {commands.map(({ name, command, status }) => (
            <li>
              <Status of={status} /> {name}
              <small>
                <code>{command}</code>
              </small>
            </li>
          ))}
        </ul>
      )}
      {builder && <Link to={path`/sessions/${builder}/diff`}>The Builder's diff</Link>}
      {builder && commands.length > 0 && (
        <Link to={path`/sessions/${builder}/commands`}>The commands' output, after the Builder's last turn</Link>
      )}
    </Section>
  );
}
