import { type Preparation, placeOf, type SetupCommand } from "../../../core/environments/setup.ts";
import { formatAmount } from "../../../core/reports/numbers.ts";
import type { TurnResult } from "../../../core/sessions/session.ts";
import { Hosts } from "../kit/hosts.tsx";
import { Code, Empty, Facts, Link, Notice, path, Section, Status } from "../kit/index.ts";

const TITLES = { base: "The repository's environment", change: "The branch's changed dependencies" };

function Run({ of: { command, status, exit_code, duration_ms, output, is_cut } }: { of: SetupCommand }) {
  return (
    <details class="leaf" open={status === "failed"}>
      <summary>
        <code>{command}</code>
        {duration_ms !== null && <span class="muted nowrap">{formatAmount("duration_ms", duration_ms)}</span>}
        <Status of={status} />
      </summary>
      <div class="stack">
        <Code
          text={`$ ${command}\n${is_cut ? "[The start of its output is not kept.]\n" : ""}${output}`}
          label="Output"
        />
        {Boolean(exit_code) && <p>It exited with code {exit_code}.</p>}
      </div>
    </details>
  );
}

function Attempt({ of, at, isGivenUp }: { of: Preparation; at: number; isGivenUp: boolean }) {
  const { origin, image, status, failure, commands, hosts } = of;
  const hints: Partial<Record<Preparation["status"], string>> = {
    cached: "Nothing ran. Any output and hosts are from when the runner prepared it.",
    ready: "There was nothing to install.",
  };
  return (
    <Section id={`setup-${at}-${status}`} title={TITLES[of.of]} hint={hints[status]} actions={<Status of={status} />}>
      {failure && (
        <Notice
          tone={isGivenUp ? "warn" : "bad"}
          title={isGivenUp ? "It failed, and Assay tried the next" : "Why it failed"}
        >
          <p class="prose">{failure}</p>
        </Notice>
      )}
      <Facts
        of={{
          From: origin === null ? "The runner's own toolchain" : <code>{origin}</code>,
          Image: image === null || image === origin ? null : <code>{image}</code>,
        }}
      />
      {commands.map((command) => (
        <Run of={command} />
      ))}
      {hosts.length > 0 && <Hosts label="Hosts that the set-up asked for" hosts={hosts} />}
    </Section>
  );
}

export function SetupOf({ turn }: { turn: TurnResult | null }) {
  if (!turn?.setup) {
    const hint = turn?.ended_at
      ? (turn.failure?.cause ?? "This turn has no record of one.")
      : "It shows here as a runner does it.";
    return <Empty title="No set-up to show" hint={hint} />;
  }
  const { preparations: all, agent_hosts } = turn.setup;
  // Several guesses may stop at one unfit image.
  const preparations = all.filter(
    ({ failure, commands }, at) => !failure || commands.length > 0 || failure !== all[at - 1]?.failure,
  );
  return (
    <div class="aside">
      {preparations.map((each, at) => (
        <Attempt of={each} at={at} isGivenUp={each.of === "base" && preparations[at + 1]?.of === "base"} />
      ))}
      {(turn.work || agent_hosts.length > 0) && (
        <Section title="The agent's hosts" hint="Besides its model's.">
          <Hosts label="Hosts that the agent asked for" hosts={agent_hosts} />
        </Section>
      )}
    </div>
  );
}

/** Beside a session or a loop. */
export function SetupCard({ turn }: { turn: TurnResult | null }) {
  const all = turn?.setup?.preparations ?? [];
  const last = all.at(-1);
  if (!turn || !last) return null;
  const isPartial =
    last.status !== "failed" && last.status !== "running" && all.some(({ status }) => status === "failed");
  return (
    <Section title="Set-up" actions={<Status of={isPartial ? "partial" : last.status} />}>
      <p class="prose">
        On {placeOf(last)}.{isPartial && " An earlier attempt failed."}
      </p>
      <Link to={path`/sessions/${turn.session_id}/setup?turn=${turn.number}`}>Its commands, output and hosts</Link>
    </Section>
  );
}
