import { z } from "zod";
import { PageQuery } from "../../../core/pages.ts";
import { Problem } from "../../../core/problems.ts";
import { SESSION_LIMITS } from "../../../core/sessions/limits.ts";
import { TURN_FILES } from "../../../core/sessions/record.ts";
import { requestApproval, sendPrompt, sessionOf } from "../../features/sessions/commands.ts";
import { AnswerRequest, Cursor, SendPrompt } from "../../features/sessions/requests.ts";
import { latestSetup } from "../../features/sessions/setup.ts";
import { findPatch, readDiff } from "../../features/sessions/work.ts";
import { audit } from "../../platform/access/audit.ts";
import { download } from "../../platform/http/router.ts";
import {
  Button,
  ButtonLink,
  Can,
  Code,
  Diff,
  Empty,
  Form,
  Link,
  Notice,
  Pager,
  path,
  Section,
  TextArea,
} from "../kit/index.ts";
import { parse, queryOf } from "../page/input.ts";
import { Pages } from "../page/pages.ts";
import { pushRequestOf } from "../pushes/card.tsx";
import { sessionView, TurnPicker } from "./frame.tsx";
import { Settled } from "./requests.tsx";
import { SetupOf } from "./setup.tsx";
import { Transcript } from "./transcript.tsx";
import { Turns } from "./turns.tsx";
import { Findings } from "./verdict.tsx";

const SHOWN_EVENTS = 1000;
const SHOWN_REQUESTS = 10;
const OfTurn = z.object({ turn: z.string().max(100).optional() });

export const sessionPages = new Pages();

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
  sessionView(c, "/diff", async ({ id }, turns) => {
    const { turn } = queryOf(c, OfTurn);
    const found = await readDiff(c.var.org, id, turn).catch((error: unknown) => {
      if (error instanceof Problem && (error.code === "not_finished" || error.code === "too_large")) return error;
      throw error;
    });
    return (
      <>
        <TurnPicker label="Changes of" any="The whole branch" turns={turns} />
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

sessionPages.page(["read"], "/sessions/:id/turns", (c) =>
  sessionView(c, "/turns", async ({ id }) => (
    <Turns page={await sessionOf(c.var.org, id).turns(queryOf(c, PageQuery))} />
  )),
);

const LOGS = { [TURN_FILES.commandLog]: "The contract's commands", [TURN_FILES.agentLog]: "The agent's own output" };

sessionPages.page(["read"], "/sessions/:id/commands", (c) =>
  sessionView(c, "/turns", async ({ id }, turns) => {
    const { number, failure, check, artifacts } = await sessionOf(c.var.org, id).result(
      queryOf(c, OfTurn).turn ?? "latest",
    );
    const logs = Object.entries(LOGS).flatMap(([file, title]) =>
      artifacts
        .filter(({ name, size }) => name === file && size > 0)
        .map(async (log) => (
          <Section title={`${title}, in turn ${number}`}>
            <Code text={await c.var.org.blobs.tail(log)} label={title} />
          </Section>
        )),
    );
    return (
      <>
        <TurnPicker label="Logs of" any="The latest turn" turns={turns} />
        {failure && number < (turns.at(-1)?.number ?? 0) && <Notice tone="warn">{failure.cause}</Notice>}
        {check && <Findings check={check} />}
        {logs.length > 0 ? await Promise.all(logs) : <Empty title={`Turn ${number} left no log`} />}
      </>
    );
  }),
);

sessionPages.page(["read"], "/sessions/:id/approvals", (c) =>
  sessionView(c, "/approvals", async ({ id }) => {
    const { items, next_cursor } = await sessionOf(c.var.org, id).requests({
      ...queryOf(c, PageQuery),
      limit: SHOWN_REQUESTS,
    });
    const settled = items.filter(({ status }) => status !== "pending");
    return (
      <>
        {settled.length === 0 && (
          <Empty title="No request has been answered" hint="Each shows here with all that it covered." />
        )}
        {settled.map((request) => (
          <Settled request={request} />
        ))}
        <Pager next={next_cursor} />
      </>
    );
  }),
);

sessionPages.page(["read"], "/sessions/:id/setup", (c) =>
  sessionView(c, "/setup", async ({ id }, turns) => {
    const [{ org }, { turn }] = [c.var, queryOf(c, OfTurn)];
    const started = turns.filter(({ started_at }) => started_at !== null);
    const shown = await (turn ? sessionOf(org, id).result(turn) : latestSetup(org, id, started.at(-1)?.id));
    return (
      <>
        <TurnPicker label="Set-up of" any="The latest turn" turns={started} />
        <SetupOf turn={shown} />
      </>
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
  return { notice: `Turn ${turn?.number} is ${state}.${turn?.started_at ? " Its work so far is kept." : ""}` };
});

sessionPages.action(["write"], "/sessions/:id/push", "pushSession", async (c, input) => {
  const { remote, branch, head } = await sessionOf(c.var.org, c.req.param("id")).push(pushRequestOf(input));
  return { details: { remote, branch, head } };
});

sessionPages.action(["write"], "/sessions/:id/close", "closeSession", async (c) => {
  await sessionOf(c.var.org, c.req.param("id")).close(c.var.actor);
  return { notice: "Closed. The transcript and the work stay." };
});
