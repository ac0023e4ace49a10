import type { LoopEvent } from "../../../core/loops/events.ts";
import type { Loop } from "../../../core/loops/loop.ts";
import { Empty, Link, path, Time, type Tone, toneOf } from "../kit/index.ts";
import { Changes, Commit, isSigned } from "./phases.tsx";

/** What decides a phase, as against the comings and goings of agents. */
export function isDecisive(event: LoopEvent): boolean {
  if (event.type === "push") return event.refusal !== null;
  return !["handoff", "turn", "watchdog"].includes(event.type);
}

function toneOfEvent(event: LoopEvent): Tone {
  switch (event.type) {
    case "claim":
      return "info";
    case "verdict":
      return toneOf(event.result);
    case "check":
    case "turn":
      return event.status === "completed" ? "plain" : toneOf(event.status);
    case "veto":
      return event.is_open ? "bad" : "plain";
    case "push":
      return event.refusal === null ? "plain" : "bad";
    case "phase":
      return event.change === "done" ? "good" : "plain";
    case "finished":
      return "good";
    default:
      return ["stopped", "ignored", "watchdog"].includes(event.type) ? "warn" : "plain";
  }
}

/** Where the agent that did it says why. */
function Transcript({ loop, event }: { loop: Loop; event: LoopEvent }) {
  const agent = "agent" in event ? loop.agents.find(({ name }) => name === event.agent) : undefined;
  const session = "session_id" in event ? event.session_id : agent?.session_id;
  return session ? <Link to={path`/sessions/${session}`}>transcript</Link> : null;
}

export function Timeline({ loop, events }: { loop: Loop; events: LoopEvent[] }) {
  if (events.length === 0) return <Empty title="Nothing has been claimed or judged" />;
  return (
    <ol class="timeline">
      {events.map((event) => (
        <li id={`event-${event.cursor}`} class={toneOfEvent(event)}>
          <p class="prose">{event.summary}</p>
          <small class="row">
            <strong>{event.type}</strong>
            <Time at={event.at} />
            {event.phase && <span>phase {event.phase}</span>}
            {"commit" in event && event.commit && <Commit id={event.commit} />}
            {event.type === "claim" && <Changes changes={event.changes} />}
            <Transcript loop={loop} event={event} />
            {event.type === "check" && isSigned(event) && (
              <Link to={path`/loops/${loop.id}/checks/${event.number}`}>output</Link>
            )}
          </small>
        </li>
      ))}
    </ol>
  );
}
