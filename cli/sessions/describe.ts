import { clip, plural, printable } from "../../core/encoding/text.ts";
import { placeOf } from "../../core/environments/setup.ts";
import type { SessionEvent } from "../../core/sessions/events.ts";
import type { Proposal } from "../../core/sessions/proposal.ts";
import { isApprovable } from "../../core/sessions/record.ts";
import type {
  LocatedSession,
  PermissionRequest,
  SessionSummary,
  Turn,
  TurnResult,
} from "../../core/sessions/session.ts";
import { hasFailed, standingOf, turnNumberOf } from "../../core/sessions/session.ts";
import type { Usage } from "../../core/trials/record.ts";
import { output } from "../terminal/commands.ts";
import { formatSeconds, listing, table } from "../terminal/print.ts";

const indent = (text: string) => text.trimEnd().replace(/^(?=.)/gm, "    ");

function describeUsage({ tokens, cost_usd, model_calls }: Usage): string {
  if (model_calls === 0) return "no model calls";
  const cost = cost_usd === null ? "cost unknown" : `$${cost_usd.toFixed(4)}`;
  return `${plural(model_calls, "model call")}, ${tokens === null ? "tokens unknown" : plural(tokens, "token")}, ${cost}`;
}

/** What it would really do comes before what the agent calls it. */
function describeCall({ kind, command, paths, title }: Proposal): string {
  return `${kind} ${command ?? (paths.join(", ") || title)}`;
}

/** Spaces at the end of a diff are part of it. */
function detailsOf({ command, input, diff }: Proposal): string[] {
  if (diff !== undefined) return [diff.replace(/\n$/, "").replace(/^/gm, "    ")];
  return command === null && input !== null ? [indent(input)] : [];
}

function describeCheck(session: SessionSummary): string {
  return session.verdict === "pass" && hasFailed(session) ? "pass, unfinished" : (session.verdict ?? "-");
}

export function describeList(sessions: SessionSummary[]): string {
  return listing(sessions, (session) => {
    const { id, turns, agent, repository_id: repository, title } = session;
    return {
      session: id,
      status: standingOf(session),
      check: describeCheck(session),
      turns,
      agent: agent.id,
      repository,
      task: clip(title, 50),
    };
  });
}

export function describeRequest({ id, session_id, call, reason }: PermissionRequest): string {
  const answers = ["approve", "deny"].map((verb) => `  assay session ${verb} ${session_id} ${id}`);
  return [`Waiting for permission. ${reason}`, indent(describeCall(call)), ...detailsOf(call), ...answers].join("\n");
}

export function describeTurn(turn: TurnResult): string {
  const { session_id, number, status, failure, work, check, duration_ms, usage } = turn;
  const took = duration_ms === null ? "" : ` after ${formatSeconds(duration_ms)}, with ${describeUsage(usage)}`;
  const lines = [`Turn ${number}: ${status}${took}.`];
  if (failure) lines.push(`  ${failure.category}: ${failure.cause}`);
  for (const each of turn.setup?.preparations ?? [])
    if (each.status !== "ready") lines.push(`  Set-up of the ${each.of}: ${each.status}, on ${placeOf(each)}`);
  if (work) {
    lines.push(`  ${plural(work.changed_files, "file")} changed${work.rewritten ? ", and history was rewritten" : ""}`);
    lines.push(...work.commits.map(({ id, subject }) => `  ${id.slice(0, 8)} ${subject}`));
  }
  if (check) {
    lines.push(`  Check: ${check.verdict}${check.contract === null ? " (the repository has no contract)" : ""}`);
    for (const { verdict, path, detail } of check.findings)
      lines.push(`    ${verdict}: ${path ? `${path}: ` : ""}${detail}`);
    for (const { name, exit_code } of check.commands) if (exit_code === 0) lines.push(`    passed: ${name}`);
    for (const { path, by } of check.approvals) lines.push(`    approved: ${path}, by ${by}`);
    if (check.findings.some(isApprovable))
      lines.push(`  To see and approve them: assay session request-approval ${session_id}`);
    if (check.commands.some(({ exit_code }) => exit_code !== 0))
      lines.push(`  Their output: assay session artifact ${session_id} commands.log --turn ${number}`);
  }
  return lines.join("\n");
}

export function describeSession(session: LocatedSession, turns: Turn[], last: TurnResult | null): string {
  const { id, status, agent, model_id, brain, repository_id, branch, head, usage, duration_ms } = session;
  const facts = table([
    ["Session", `${id} (${standingOf(session)})`],
    ["Agent", `${agent.display_name} (${agent.id}, revision ${agent.revision})`],
    ["Model", `${model_id} (${brain})`],
    ["Repository", repository_id],
    ["Branch", head === null ? branch : `${branch} at ${head.slice(0, 8)}`],
    ...(session.verdict ? [["Check", describeCheck(session)]] : []),
    ...(session.ticket_url ? [["Ticket", session.ticket_url]] : []),
    ["Used", `${formatSeconds(duration_ms)}, ${describeUsage(usage)}`],
    ["Page", session.session_url],
  ]);
  const rows = listing(turns, ({ number, status, verdict, changed_files: files, duration_ms, title }) => {
    return { turn: number, status, check: verdict, files, time: formatSeconds(duration_ms), prompt: clip(title, 60) };
  });
  const waits = status === "queued" && `It waits for a runner in the pool "${session.pool}".`;
  const parts = [facts, rows, last && describeTurn(last), waits, ...session.pending_requests.map(describeRequest)];
  return parts.filter(Boolean).join("\n\n");
}

/** Returns the last event's cursor. */
export async function printEvents(sessionId: string, events: AsyncIterable<SessionEvent>): Promise<string | null> {
  const writer = new TranscriptWriter(sessionId);
  let cursor: string | null = null;
  for await (const event of events) {
    process.stdout.write(output.isJson ? `${JSON.stringify(event)}\n` : printable(writer.write(event)));
    cursor = event.cursor;
  }
  process.stdout.write(writer.end());
  return cursor;
}

/** Turns a transcript into text as it arrives. The agent's words are marked off, so they cannot pass for Assay's. */
export class TranscriptWriter {
  readonly #sessionId: string;
  /** The mark of the agent's line that is still open. */
  #open: string | null = null;

  constructor(sessionId: string) {
    this.#sessionId = sessionId;
  }

  write(event: SessionEvent): string {
    const late = event.late ? "(late) " : "";
    if (event.type !== "text" && event.type !== "thought") {
      const line = this.#lineOf(event);
      return line === null ? "" : `${this.end()}${late}${line}\n`;
    }
    const mark = `${late}${event.type === "text" ? "│" : "┊"} `;
    const start = this.#open === mark ? "" : this.end() + mark;
    this.#open = event.text.endsWith("\n") ? null : mark;
    return start + event.text.replace(/\n(?!$)/g, `\n${mark}`);
  }

  end(): string {
    const wasOpen = this.#open !== null;
    this.#open = null;
    return wasOpen ? "\n" : "";
  }

  #lineOf(event: Exclude<SessionEvent, { type: "text" | "thought" }>): string | null {
    const turn = turnNumberOf(event.turn_id ?? "");
    switch (event.type) {
      case "prompt":
        return `Prompt ${turn}:\n${indent(event.text)}`;
      case "turn_started":
        return `Turn ${turn} started.`;
      case "tool_call":
        return `> ${indent(describeCall(event.call)).trimStart()}`;
      case "tool_result":
        return `  ${event.status}${event.output.trim() === "" ? "" : `\n${indent(clip(event.output, 1000))}`}`;
      case "permission_requested":
        return [
          `  needs permission. ${event.reason}`,
          indent(describeCall(event.call)),
          ...detailsOf(event.call),
          `  assay session approve ${this.#sessionId} ${event.request_id}   (or: deny)`,
        ].join("\n");
      case "permission_decided":
        if (event.withdrawn) return `  withdrawn. ${event.reason}`;
        return event.request_id === null
          ? null
          : `  ${event.decision === "allow" ? "approved" : "denied"} by ${event.by}. ${event.reason}`;
      case "notice":
        return `Assay: ${indent(event.text).trimStart()}`;
      case "cancel_requested":
        return `Turn ${turn}: ${event.by} asked to cancel.`;
      case "turn_ended":
        return `Turn ${turn} ${event.status}.${event.detail === null ? "" : `\n${indent(event.detail)}`}`;
      case "closed":
        return `Closed by ${event.by}.`;
    }
  }
}
