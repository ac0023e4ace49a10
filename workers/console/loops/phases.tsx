import { plural } from "../../../core/encoding/text.ts";
import type { Claim, Gate, GateCheck, Loop, LoopAgent, Phase } from "../../../core/loops/loop.ts";
import { Can, Link, Press, path, Status, Table, Time } from "../kit/index.ts";

export function Commit({ id }: { id: string }) {
  return <code title={id}>{id.slice(0, 8)}</code>;
}

export function sessionIdOf({ agents }: Loop, role: LoopAgent["role"]): string | null {
  return agents.find((agent) => agent.role === role)?.session_id ?? null;
}

/** A check that could not run left nothing to sign. */
export const isSigned = ({ status }: Pick<GateCheck, "status">) => status === "passed" || status === "failed";

/** A claim is often an empty commit. These are the work that it speaks of. */
export function Changes({ changes = [], isShort = false }: Pick<Claim, "changes"> & { isShort?: boolean }) {
  return (
    <>
      {changes.map(({ commit, subject, session_id, turn }) => (
        <small>
          <Link to={path`/sessions/${session_id}/diff?turn=${turn}`}>
            {isShort ? (
              "its change"
            ) : (
              <>
                <Commit id={commit} /> {subject}
              </>
            )}
          </Link>
        </small>
      ))}
    </>
  );
}

function Gates({ loop, gates }: { loop: Loop; gates: Gate[] }) {
  const adversary = sessionIdOf(loop, "adversary");
  const none = <span class="muted">-</span>;
  return (
    <Table
      label="Gates"
      rows={gates}
      columns={[
        {
          head: "Gate",
          cell: ({ id, command, task }) => (
            <>
              <strong>{id}</strong>
              <small class="mono brief">{command ?? task}</small>
            </>
          ),
        },
        { head: "Status", cell: ({ status }) => <Status of={status} /> },
        {
          head: "Claim",
          cell: ({ claim }) =>
            claim ? (
              <>
                <Commit id={claim.commit} />
                <div>
                  <Changes changes={claim.changes?.slice(-1)} isShort />
                </div>
              </>
            ) : (
              none
            ),
        },
        {
          head: "Verdict",
          cell: ({ verdict, veto }) => (
            <>
              {verdict ? (
                <span class="nowrap">
                  <Status of={verdict.result} /> <Commit id={verdict.commit} />
                </span>
              ) : (
                none
              )}
              {[verdict?.result === "FAIL" && verdict, veto].map(
                (remark) =>
                  remark && (
                    <small class="brief">
                      <Link to={path`/sessions/${adversary ?? ""}`}>{remark.subject}</Link>
                    </small>
                  ),
              )}
            </>
          ),
        },
        {
          head: "Cold check",
          cell: ({ check }) => {
            if (!check) return none;
            const badge = <Status of={check.status} />;
            return isSigned(check) ? <Link to={path`/loops/${loop.id}/checks/${check.number}`}>{badge}</Link> : badge;
          },
          note: ({ check }) => check?.status === "no_verdict" && <span class="brief">{check.detail}</span>,
        },
      ]}
    />
  );
}

/** Its name and its question say what is lost. */
function SetPhase({ loop, id }: { loop: Loop; id: string }) {
  const at = loop.phases.findIndex((phase) => phase.id === id);
  const passes = loop.phases
    .slice(at)
    .flatMap(({ gates }) => gates.filter(({ verdict }) => verdict?.result === "PASS"));
  const skipped = loop.phases.slice(0, at).filter(({ status }) => status === "active" || status === "pending");
  const isBack = passes.length > 0 || loop.phases[at]?.status !== "pending";
  const name = isBack ? `Reopen ${id}` : `Skip to ${id}`;
  const losses = [
    passes.length > 0 &&
      `That wipes the passes of ${plural(passes.length, "gate")} in it and after it, which must be earned again.`,
    skipped.length > 0 && `${skipped.map((phase) => phase.id).join(", ")} will be left unfinished.`,
    loop.status === "finished" && "The loop will no longer be finished.",
    loop.status === "running" && "Turns under way are cancelled.",
  ];
  return (
    <Press
      action={path`/loops/${loop.id}/phase/${id}`}
      kind="danger"
      confirm={[`${name}?`, ...losses].filter(Boolean).join(" ")}
    >
      {name}
    </Press>
  );
}

export function PhaseCard({ loop, phase: { id, status, plan, gates, blockers, done } }: { loop: Loop; phase: Phase }) {
  const passed = gates.filter((gate) => gate.status === "passed").length;
  return (
    // The status is in the id, so that a live page opens the phase that has just become active.
    <details
      class="leaf"
      id={`phase-${id}-${status}`}
      open={status === "active" || (loop.phase === null && id === loop.phases.at(-1)?.id)}
    >
      <summary>
        <strong>{id}</strong>
        <code class="muted">{plan}</code>
        <span class="muted nowrap">
          {passed} of {gates.length} passed
        </span>
        <Status of={status === "active" ? "current" : status === "pending" ? "to come" : status} />
      </summary>
      <div class="stack">
        <Gates loop={loop} gates={gates} />
        {blockers.length > 0 && (
          <ul class="blockers" aria-label="What keeps it from advancing">
            {blockers.map((sentence) => (
              <li>{sentence}</li>
            ))}
          </ul>
        )}
        {done && (
          <p class="muted">
            Done at <Commit id={done.commit} />, <Time at={done.at} />.
          </p>
        )}
        {status !== "active" && (
          <Can scope="write">
            <SetPhase loop={loop} id={id} />
          </Can>
        )}
      </div>
    </details>
  );
}
