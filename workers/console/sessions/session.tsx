import type { Child } from "hono/jsx";
import { z } from "zod";
import { clip } from "../../../core/encoding/text.ts";
import { Problem } from "../../../core/problems.ts";
import { formatAmount } from "../../../core/reports/numbers.ts";
import { SESSION_LIMITS } from "../../../core/sessions/limits.ts";
import { TURN_FILES } from "../../../core/sessions/record.ts";
import { type Session, type Turn } from "../../../core/sessions/session.ts";
import { pushesOf } from "../../features/pushes/commands.ts";
import { requestApproval, sendPrompt, sessionOf } from "../../features/sessions/commands.ts";
import { AnswerRequest, Cursor, SendPrompt } from "../../features/sessions/requests.ts";
import { findPatch, readDiff } from "../../features/sessions/work.ts";
import { audit } from "../../platform/access/audit.ts";
import { download } from "../../platform/http/router.ts";
import {
  Button,
  ButtonLink,
  Can,
  Code,
  Command,
  Diff,
  Empty,
  Facts,
  Filters,
  Form,
  Link,
  Notice,
  Press,
  path,
  Section,
  Select,
  Status,
  Tabs,
  TextArea,
} from "../kit/index.ts";
import { parse, queryOf } from "../page/input.ts";
import type { View } from "../page/layout.tsx";
import { type PageContext, Pages } from "../page/pages.ts";
import { PushCard } from "../pushes/card.tsx";
import { runnerNotice } from "../runners/notice.tsx";
import { costOf } from "./list.tsx";
import { Transcript } from "./transcript.tsx";
import { Pending, Verdict } from "./verdict.tsx";

const SHOWN_EVENTS = 1000;
const RECENT_TURNS = 100;
const OfTurn = z.object({ turn: z.string().max(100).optional() });

export const sessionPages = new Pages();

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
            <Press action={path`/sessions/${session_id}/turns/${id}/cancel`}>Cancel turn {number}</Press>
          </Can>
        </li>
      ))}
    </ul>
  );
}

/** What every tab of a session has around it. */
async function sessionView(
  c: PageContext,
  tab: string,
  draw: (session: Session, turns: Turn[]) => Promise<Child>,
): Promise<View> {
  const { org } = c.var;
  const session = await sessionOf(org, c.req.param("id") ?? "").read();
  const { id, status, last_turn } = session;
  const cursor = String(Math.max(session.turns - RECENT_TURNS, 0));
  const { items: turns } = await sessionOf(org, id).turns({ cursor, limit: RECENT_TURNS });
  const checked = turns.findLast(({ verdict }) => verdict !== null);
  const [main, notice, verdict, push] = await Promise.all([
    draw(session, turns),
    status === "queued" && runnerNotice(c, session.pool),
    checked ? sessionOf(org, id).result(checked.id) : null,
    pushesOf(org, id).read(),
  ]);
  const at = path`/sessions/${id}`;
  const mayPush = session.verdict === "pass" && session.bundle !== null && !session.owner;
  // A request can outlive its turn.
  const open = turns.filter(
    (turn) => turn.ended_at === null || session.pending_requests.some(({ turn_id }) => turn_id === turn.id),
  );
  return {
    title: clip(session.title, 120) || "Session",
    badge: <Status of={status} />,
    crumbs: [["Sessions", "/sessions"]],
    lead: <code>{id}</code>,
    // A prompt may come from elsewhere at any time.
    live: status !== "closed" || push?.status === "pending",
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
        {last_turn?.failure && (
          <Notice
            id="failure"
            tone="warn"
            title={`Turn ${last_turn.number} ${last_turn.status}: ${last_turn.failure.category.replaceAll("_", " ")}`}
          >
            {last_turn.failure.cause}
          </Notice>
        )}
        {open.length > 0 && <OpenTurns turns={open} />}
        {session.pending_requests.map((request) => (
          <Pending request={request} />
        ))}
        <div class="split" id="session">
          <div class="stack">
            <Tabs
              label="Session"
              tabs={[
                { label: "Transcript", to: at, current: tab === "" },
                { label: "Diff", to: `${at}/diff`, current: tab === "diff" },
              ]}
            />
            {main}
          </div>
          <div class="aside">
            <Verdict turn={verdict} mayAsk={status === "idle" && !session.owner} />
            <PushCard
              push={push}
              head={session.head}
              command={mayPush ? `assay session push ${id} --pull-request` : null}
            />
            <About session={session} />
          </div>
        </div>
      </>
    ),
  };
}

sessionPages.page(["read"], "/sessions/:id", (c) =>
  sessionView(c, "", async ({ id, status, owner }) => {
    const { before } = queryOf(c, z.object({ before: Cursor.optional() }));
    const { items, earlier } = await sessionOf(c.var.org, id).lastEvents({ before, limit: SHOWN_EVENTS });
    const at = path`/sessions/${id}`;
    return (
      <>
        {(earlier || before) && (
          <div class="row" id="paging">
            {earlier && <ButtonLink to={`${at}?before=${earlier}`}>Earlier</ButtonLink>}
            {before && <ButtonLink to={at}>Latest</ButtonLink>}
          </div>
        )}
        {items.length > 0 ? <Transcript events={items} /> : <Empty title="No prompt has been sent" />}
        {owner?.kind === "loop" && (
          <p class="muted">
            Its prompts come from <Link to={path`/loops/${owner.id}`}>its loop</Link>.
          </p>
        )}
        {status !== "closed" && !owner && (
          <Can scope="write">
            {" "}
            <Form action={`${at}/turns`}>
              <TextArea
                name="text"
                label="Prompt"
                rows={3}
                required
                maxlength={SESSION_LIMITS.promptChars}
                hint="Its turn runs after those before it."
              />
              <Button>Send</Button>
            </Form>
          </Can>
        )}
      </>
    );
  }),
);

sessionPages.page(["read"], "/sessions/:id/diff", (c) =>
  sessionView(c, "diff", async ({ id }, turns) => {
    const { turn } = queryOf(c, OfTurn);
    const found = await readDiff(c.var.org, id, turn).catch((error: unknown) => {
      if (error instanceof Problem && (error.code === "not_finished" || error.code === "too_large")) return error;
      throw error;
    });
    const options = turns.map(({ number, title }) => ({
      value: String(number),
      label: `Turn ${number}: ${clip(title, 40)}`,
    }));
    return (
      <>
        <Filters submit="Show">
          <Select name="turn" label="Changes of" options={[{ value: "", label: "The whole branch" }, ...options]} />
        </Filters>
        {found instanceof Problem ? (
          <Empty title="No diff to show">{found.message}</Empty>
        ) : (
          <>
            {found.truncated && <Notice tone="warn">This diff is cut short. The patch is whole.</Notice>}
            <Diff text={found.diff} />
            {found.diff && <Link to={path`/sessions/${id}/patch?turn=${turn ?? ""}`}>Download the patch</Link>}
          </>
        )}
      </>
    );
  }),
);

sessionPages.page(["read"], "/sessions/:id/commands", (c) =>
  sessionView(c, "commands", async ({ id }) => {
    const { number, artifacts } = await sessionOf(c.var.org, id).result(queryOf(c, OfTurn).turn ?? "latest");
    const log = artifacts.find(({ name }) => name === TURN_FILES.commandLog);
    if (!log?.size) return <Empty title="The contract's commands printed nothing" />;
    const text = await c.var.org.blobs.tail(log);
    return (
      <Section title={`The contract's commands, after turn ${number}`}>
        <Code text={text} label="Output" />
      </Section>
    );
  }),
);

sessionPages.page(["read"], "/sessions/:id/patch", async (c) => {
  const [{ org }, id] = [c.var, c.req.param("id")];
  const patch = await findPatch(org, id, queryOf(c, OfTurn).turn);
  return download(patch ? (await org.blobs.get(patch.digest)).body : "", patch?.size ?? 0, `${id}.patch`);
});

sessionPages.action(["write"], "/sessions/:id/turns", "promptSession", async (c, { values, key }) => {
  const prompt = { key, ...parse(SendPrompt, { text: values.text }) };
  return { target: (await sendPrompt(c.var.org, c.req.param("id"), prompt, c.var.actor)).turn.id };
});

sessionPages.action(["write"], "/sessions/:id/requests", "requestApproval", async (c, { key }) => {
  const { turn } = await requestApproval(c.var.org, c.req.param("id"), key, c.var.actor);
  return { target: turn.id };
});

const Answer = z.object({ answer: z.enum(["approved", "denied"]), note: AnswerRequest.shape.note });

// One form has both buttons, and the API has a route for each, so the deed is named here.
sessionPages.action(["write"], "/sessions/:id/requests/:request", false, async (c, { values }) => {
  const [{ id, request }, { answer, note = null }] = [c.req.param(), parse(Answer, values)];
  await sessionOf(c.var.org, id).answer({ id: request, status: answer, by: c.var.actor, note });
  const action = answer === "approved" ? "approveRequest" : "denyRequest";
  await audit(c.var, { action, target: request, details: { id, request }, requestId: c.var.requestId });
  return { notice: answer === "approved" ? "Approved." : "Denied." };
});

sessionPages.action(["write"], "/sessions/:id/turns/:turn/cancel", "cancelTurn", async (c) => {
  const turn = await sessionOf(c.var.org, c.req.param("id")).cancel(c.var.actor, c.req.param("turn"));
  const state = turn?.status === "running" ? "being cancelled" : turn?.status;
  return { notice: `Turn ${turn?.number} is ${state}. Its work so far is kept.` };
});

sessionPages.action(["write"], "/sessions/:id/close", "closeSession", async (c) => {
  await sessionOf(c.var.org, c.req.param("id")).close(c.var.actor);
  return { notice: "Closed. The transcript and the work stay." };
});
