import type { Child } from "hono/jsx";
import { clip } from "../../../core/encoding/text.ts";
import { objectionTo } from "../../../core/pushes/offer.ts";
import { formatAmount } from "../../../core/reports/numbers.ts";
import { hasFailed, type Session, standingOf, type Turn, type TurnResult } from "../../../core/sessions/session.ts";
import { EXAMPLE_REPOSITORY } from "../../features/presets/example.ts";
import { pushesOf } from "../../features/pushes/commands.ts";
import { sessionOf } from "../../features/sessions/commands.ts";
import { latestSetup } from "../../features/sessions/setup.ts";
import type { Org } from "../../platform/org.ts";
import {
  Can,
  Command,
  Facts,
  Filters,
  Link,
  Notice,
  Press,
  path,
  Section,
  Select,
  Status,
  Tabs,
} from "../kit/index.ts";
import type { View } from "../page/layout.tsx";
import type { PageContext } from "../page/pages.ts";
import { type Offer, PushCard } from "../pushes/card.tsx";
import { runnerNotice } from "../runners/notice.tsx";
import { costOf, isBusy } from "./list.tsx";
import { Pending } from "./requests.tsx";
import { SetupCard } from "./setup.tsx";
import { Verdict } from "./verdict.tsx";

const RECENT_TURNS = 100;
const TABS = { "": "Transcript", "/diff": "Diff", "/turns": "Turns", "/approvals": "Approvals", "/setup": "Set-up" };

/** `any` names the choice of no turn. */
export function TurnPicker({ label, any, turns }: { label: string; any: string; turns: Turn[] }) {
  const options = turns.map(({ number, title }) => ({
    value: String(number),
    label: `Turn ${number}: ${clip(title, 40)}`,
  }));
  return (
    <Filters submit="Show">
      <Select name="turn" label={label} options={[{ value: "", label: any }, ...options]} />
    </Filters>
  );
}

function About({ session: { agent, usage, head, ticket_url, ...session } }: { session: Session }) {
  return (
    <Section title="Session">
      <Facts
        of={{
          Agent: agent.display_name,
          Model: session.model_id === session.brain ? session.brain : `${session.model_id} (${session.brain})`,
          Repository: session.repository_id,
          Branch: <code>{session.branch}</code>,
          Head: head && <code title={head}>{head.slice(0, 8)}</code>,
          Ticket:
            ticket_url &&
            (/^https?:/i.test(ticket_url) ? (
              <a href={ticket_url} rel="noreferrer">
                {ticket_url}
              </a>
            ) : (
              ticket_url
            )),
          Time: formatAmount("duration_ms", session.duration_ms),
          Tokens: usage.model_calls === 0 ? null : formatAmount("tokens", usage.tokens),
          Cost: costOf(usage),
        }}
      />
      {session.bundle && <Command text={`assay session fetch ${session.id}`} />}
    </Section>
  );
}

function OpenTurns({ turns }: { turns: Turn[] }) {
  return (
    <ul class="lines" id="open-turns" aria-label="Turns under way">
      {turns.map(({ id, session_id, number, title, status }) => (
        <li class="row" id={`turn-${number}`}>
          <Status of={status} />
          <span>
            Turn {number}: {clip(title, 80)}
          </span>
          <Can scope="write">
            <Press
              action={path`/sessions/${session_id}/turns/${id}/cancel`}
              confirm={`Cancel turn ${number}? ${status === "queued" ? "Its prompt will not run." : "The agent stops, and its work so far is kept."}`}
            >
              Cancel turn {number}
            </Press>
          </Can>
        </li>
      ))}
    </ul>
  );
}

function Failure({ turn: { session_id, number, status, failure } }: { turn: Turn }) {
  if (!failure) return null;
  const at = path`/sessions/${session_id}`;
  const isOfSetup = failure.category === "setup_failed" || failure.category === "tool_missing";
  return (
    <Notice
      id="failure"
      tone={status === "failed" ? "bad" : "warn"}
      title={`Turn ${number} ${status}: ${failure.category.replaceAll("_", " ")}`}
    >
      <p class="prose">{failure.cause}</p>
      <p>
        <Link to={`${at}/${isOfSetup ? "setup" : "commands"}?turn=${number}`}>
          {isOfSetup ? "See its set-up" : "See its logs"}
        </Link>
      </p>
    </Notice>
  );
}

async function pushOfferOf(org: Org, session: Session, checked: TurnResult | null): Promise<Offer | string | null> {
  const { id, status, owner, bundle, repository_id } = session;
  if (owner || !bundle || !checked?.check || repository_id === EXAMPLE_REPOSITORY.id) return null;
  if (status !== "idle" && status !== "closed") return "A turn is under way.";
  const command = `assay session push ${id}`;
  return (
    objectionTo(checked.check) ?? {
      remote: await sessionOf(org, id).remote(),
      action: path`/sessions/${id}/push`,
      command,
    }
  );
}

/** What every tab of a session has around it. */
export async function sessionView(
  c: PageContext,
  tab: keyof typeof TABS,
  draw: (session: Session, turns: Turn[]) => Promise<Child>,
): Promise<View> {
  const { org } = c.var;
  const session = await sessionOf(org, c.req.param("id") ?? "").read();
  const { id, status, last_turn } = session;
  const cursor = String(Math.max(session.turns - RECENT_TURNS, 0));
  const { items: turns } = await sessionOf(org, id).turns({ cursor, limit: RECENT_TURNS });
  const checked = turns.findLast(({ verdict }) => verdict !== null);
  const started = turns.findLast(({ started_at }) => started_at !== null);
  const [main, notice, verdict, push, setup] = await Promise.all([
    draw(session, turns),
    status === "queued" && runnerNotice(c, session.pool),
    checked ? sessionOf(org, id).result(checked.id) : null,
    pushesOf(org, id).read(),
    started ? latestSetup(org, id, started.id) : null,
  ]);
  const at = path`/sessions/${id}`;
  const offer = await pushOfferOf(org, session, verdict);
  // A request can outlive its turn.
  const open = turns.filter(
    (turn) => turn.ended_at === null || session.pending_requests.some(({ turn_id }) => turn_id === turn.id),
  );
  return {
    title: clip(session.title, 120) || "Session",
    badge: <Status of={standingOf(session)} />,
    crumbs: [["Sessions", "/sessions"]],
    lead: <code>{id}</code>,
    live: isBusy(session) || push?.status === "pending",
    actions: status !== "closed" && (
      <Can scope="write">
        <Press
          action={`${at}/close`}
          kind="danger"
          confirm="Close this session? It takes no more prompts. Its work stays."
        >
          Close session
        </Press>
      </Can>
    ),
    body: (
      <>
        {notice}
        {last_turn && <Failure turn={last_turn} />}
        {open.length > 0 && <OpenTurns turns={open} />}
        {session.pending_requests.map((request) => (
          <Pending request={request} />
        ))}
        <div class="split" id="session">
          <div class="stack">
            <Tabs
              label="Session"
              tabs={Object.entries(TABS).map(([to, label]) => ({ label, to: at + to, current: to === tab }))}
            />
            {main}
          </div>
          <div class="aside">
            <Verdict turn={verdict} isUnfinished={hasFailed(session)} mayAsk={status === "idle" && !session.owner} />
            <PushCard push={push} head={session.head} offer={offer} />
            <SetupCard turn={setup} />
            <About session={session} />
          </div>
        </div>
      </>
    ),
  };
}
