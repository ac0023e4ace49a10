import { z } from "zod";
import { plural } from "../../../core/encoding/text.ts";
import { type Loop, type LoopAgent, type LoopSummary, SetPhase } from "../../../core/loops/loop.ts";
import { PageQuery } from "../../../core/pages.ts";
import { formatAmount } from "../../../core/reports/numbers.ts";
import { loopOf } from "../../features/loops/commands.ts";
import { objectionToResult } from "../../features/loops/push.ts";
import { listLoops } from "../../features/loops/rows.ts";
import { pushesOf } from "../../features/pushes/commands.ts";
import { latestSetup } from "../../features/sessions/setup.ts";
import {
  Badge,
  Can,
  Code,
  Command,
  Empty,
  Facts,
  Fold,
  Link,
  Notice,
  Pager,
  Press,
  path,
  Section,
  Stats,
  Status,
  Table,
  Tabs,
  Time,
} from "../kit/index.ts";
import { parse, queryOf } from "../page/input.ts";
import { Pages } from "../page/pages.ts";
import { type Offer, PushCard, pushRequestOf } from "../pushes/card.tsx";
import { runnerNotice } from "../runners/notice.tsx";
import { costOf } from "../sessions/list.tsx";
import { SetupCard } from "../sessions/setup.tsx";
import { Commit, PhaseCard, sessionIdOf } from "./phases.tsx";
import { Result } from "./result.tsx";
import { isDecisive, Timeline } from "./timeline.tsx";

export const loopPages = new Pages();

function Badges({ loop }: { loop: LoopSummary }) {
  return (
    <>
      <Status of={loop.status} /> {loop.is_scripted && <Badge>scripted</Badge>}
    </>
  );
}

loopPages.page(["read"], "/loops", async (c) => {
  const page = await listLoops(c.var.org, queryOf(c, PageQuery));
  const empty = (
    <Empty title="No loops yet">
      <p>Describe the agents and the phases in a repository's agents.toml, and start it there.</p>
      <Command text="assay loop up" />
    </Empty>
  );
  return {
    title: "Loops",
    lead: "A Builder claims each gate, an Adversary judges it, and a phase ends only when all have passed.",
    live: page.items.some(({ is_busy }) => is_busy),
    body: (
      <Table
        label="Loops"
        rows={page}
        empty={empty}
        columns={[
          {
            head: "Loop",
            cell: ({ id, name }) => <Link to={path`/loops/${id}`}>{name}</Link>,
            brief: ({ source, branch }) => `${source} · ${branch}`,
          },
          { head: "Status", cell: (loop) => <Badges loop={loop} /> },
          { head: "Phase", cell: ({ phase }) => phase ?? "-" },
          {
            head: "Phases done",
            number: true,
            cell: ({ phases_done, phase_count }) => `${phases_done} of ${phase_count}`,
          },
          { head: "Rounds", number: true, cell: ({ rounds }) => rounds },
          { head: "Cost", number: true, cell: ({ usage }) => costOf(usage) },
          { head: "Updated", cell: ({ updated_at }) => <Time at={updated_at} /> },
        ]}
      />
    ),
  };
});

function Agents({ agents }: { agents: LoopAgent[] }) {
  return (
    <ul class="lines">
      {agents.map(({ name, role, status, model, brain, session_id, turns, retry_at }) => (
        <li>
          {session_id ? <Link to={path`/sessions/${session_id}`}>{name}</Link> : name}{" "}
          {status === "stopped" ? <Badge>stopped</Badge> : <Status of={status} />}
          <small>
            {role} · {model ?? brain} · {plural(turns, "turn")}{" "}
            {retry_at && (
              <>
                · tries again <Time at={retry_at} />
              </>
            )}
          </small>
        </li>
      ))}
    </ul>
  );
}

function pushOfferOf(loop: Loop): Offer | string | null {
  const { id, status, result, source: remote } = loop;
  if (status !== "finished" || !result) return null;
  return (
    objectionToResult(result) ?? { remote, action: path`/loops/${id}/push`, command: `assay loop push --id ${id}` }
  );
}

loopPages.page(["read"], "/loops/:id", async (c) => {
  const [{ org }, { cursor, all }] = [c.var, queryOf(c, PageQuery.extend({ all: z.literal("true").optional() }))];
  const loop = await loopOf(org, c.req.param("id")).read();
  const { id, status, stop, limits, head, report } = loop;
  const builder = sessionIdOf(loop, "builder");
  const [{ items, next_cursor }, notice, push, setup] = await Promise.all([
    loopOf(org, id).events({ cursor, limit: all ? 100 : 300 }, { newestFirst: true }),
    loop.is_busy && runnerNotice(c, loop.pool),
    pushesOf(org, id).read(),
    builder ? latestSetup(org, builder) : null,
  ]);
  const at = path`/loops/${id}`;
  return {
    title: loop.name,
    badge: <Badges loop={loop} />,
    crumbs: [["Loops", "/loops"]],
    lead: loop.is_scripted && "At least one agent is a script, so this shows nothing about a model.",
    live: loop.is_busy || push?.status === "pending",
    actions: (
      <Can scope="write">
        {status === "running" && (
          <Press
            action={`${at}/stop`}
            kind="danger"
            confirm="Stop this loop? Turns under way are cancelled. Its passes and its work stay, and it can be resumed."
          >
            Stop
          </Press>
        )}
        {status === "stopped" && (
          <Press action={`${at}/resume`} kind="primary">
            Resume
          </Press>
        )}
      </Can>
    ),
    body: (
      <>
        {notice}
        {stop && (
          <Notice tone="warn" title={`Stopped: ${stop.reason.replaceAll("_", " ")}`}>
            {stop.detail}
          </Notice>
        )}
        {loop.push_problem && (
          <Notice tone="warn" title="The branch cannot be pushed">
            {loop.push_problem}
          </Notice>
        )}
        <Stats
          of={[
            {
              label: "Phases done",
              value: `${loop.phases_done} of ${loop.phase_count}`,
              note: loop.phase && `now in ${loop.phase}`,
            },
            { label: "Rounds", value: loop.rounds, note: `of at most ${limits.max_rounds}` },
            { label: "Running time", value: formatAmount("duration_ms", loop.running_ms) },
            {
              label: "Cost",
              value: loop.usage.model_calls === 0 ? "-" : costOf(loop.usage),
              note: limits.max_cost_usd
                ? `of ${formatAmount("cost_usd", limits.max_cost_usd)}`
                : plural(loop.usage.model_calls, "model call"),
            },
          ]}
        />
        <div class="split" id="loop">
          <div class="aside">
            <Section title="Phases">
              {loop.phases.map((phase) => (
                <PhaseCard loop={loop} phase={phase} />
              ))}
            </Section>
            <Section title="Timeline">
              <Tabs
                label="Timeline"
                tabs={[
                  { label: "Claims and verdicts", to: at, current: !all },
                  { label: "Everything", to: `${at}?all=true`, current: Boolean(all) },
                ]}
              />
              <Timeline loop={loop} events={all ? items : items.filter(isDecisive)} />
              <Pager next={next_cursor} />
            </Section>
          </div>
          <div class="aside">
            <Result loop={loop} />
            <PushCard push={push} head={loop.result?.commit ?? null} offer={pushOfferOf(loop)} />
            <SetupCard turn={setup} />
            <Section title="Agents">
              <Agents agents={loop.agents} />
            </Section>
            <Section title="Repository">
              <Facts
                of={{
                  Source: <code>{loop.source}</code>,
                  Branch: <code>{loop.branch}</code>,
                  Head: head && <Commit id={head} />,
                }}
              />
            </Section>
            {report && (
              <Fold title="The Reporter's account">
                <p class="muted">An agent wrote this. It is no evidence.</p>
                <Code text={report} label="Report" />
              </Fold>
            )}
          </div>
        </div>
      </>
    ),
  };
});

loopPages.page(["read"], "/loops/:id/checks/:number", async (c) => {
  const [{ org }, { id, number }] = [
    c.var,
    parse(z.object({ id: z.string(), number: z.coerce.number().int() }), c.req.param()),
  ];
  const [{ name }, check] = await Promise.all([loopOf(org, id).read(), loopOf(org, id).check(number)]);
  const logs = check.artifacts
    .filter(({ name, size }) => /\.(log|txt)$/.test(name) && size > 0)
    .map(async (log) => ({ name: log.name, text: await org.blobs.tail(log) }));
  return {
    title: `Check of ${check.gate}`,
    badge: <Status of={check.status} />,
    crumbs: [
      ["Loops", "/loops"],
      [name, path`/loops/${id}`],
    ],
    lead: "It ran in a fresh sandbox, and its runner signed the result.",
    body: (
      <>
        <Facts of={{ Phase: check.phase, Code: <Commit id={check.code} />, Outcome: check.detail }} />
        {logs.length === 0 && <Empty title="It printed nothing" />}
        {(await Promise.all(logs)).map(({ name, text }) => (
          <Section title={name}>
            <Code text={text} label={name} />
          </Section>
        ))}
      </>
    ),
  };
});

loopPages.action(["write"], "/loops/:id/stop", "stopLoop", async (c) => {
  await loopOf(c.var.org, c.req.param("id")).stop(c.var.actor);
  return {};
});

loopPages.action(["write"], "/loops/:id/resume", "resumeLoop", async (c) => {
  await loopOf(c.var.org, c.req.param("id")).resume(c.var.actor);
  return { notice: "Resumed." };
});

loopPages.action(["write"], "/loops/:id/push", "pushLoop", async (c, input) => {
  const { remote, branch, head } = await loopOf(c.var.org, c.req.param("id")).push(pushRequestOf(input));
  return { details: { remote, branch, head } };
});

loopPages.action(["write"], "/loops/:id/phase/:phase", "setLoopPhase", async (c) => {
  const { phase } = parse(SetPhase, { phase: c.req.param("phase") });
  await loopOf(c.var.org, c.req.param("id")).setPhase(phase, c.var.actor);
  return { notice: `The current phase is ${phase}.` };
});
