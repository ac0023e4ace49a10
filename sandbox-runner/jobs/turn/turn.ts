import type { Bytes } from "../../../core/encoding/bytes.ts";
import { clip } from "../../../core/encoding/text.ts";
import { refuseServers } from "../../../core/evaluations/refuse-agent.ts";
import { messageOf, Problem } from "../../../core/problems.ts";
import { TurnInput } from "../../../core/sessions/job.ts";
import { SESSION_LIMITS } from "../../../core/sessions/limits.ts";
import { TURN_FILES, type TurnRecord, type Work } from "../../../core/sessions/record.ts";
import { titleOf } from "../../../core/sessions/session.ts";
import { branchOf, WORKTREE } from "../../../core/sessions/spec.ts";
import type { HostReached } from "../../../core/trials/hosts.ts";
import { NO_USAGE } from "../../../core/trials/record.ts";
import { prepareAgent } from "../../engine/agents/prepare.ts";
import type { Connection } from "../../engine/client/connection.ts";
import { SetupLog } from "../../engine/environments/log.ts";
import { type Delivery, deliver, type Handover } from "../../engine/git/deliver.ts";
import { LACKING_FILE } from "../../engine/git/fetch.ts";
import { GitFailure, type GitSandboxes } from "../../engine/git/sandbox.ts";
import type { Attempt } from "../../engine/leases/attempt.ts";
import { failureOf, TurnError } from "../../engine/leases/failure.ts";
import { accessUnder, requireHosts } from "../../engine/leases/grants.ts";
import type { RunnerContext, Share } from "../../engine/leases/shared-work.ts";
import { networkFor } from "../../engine/sandbox/network.ts";
import { EMPTY_IMAGE } from "../../engine/sandbox/workspace.ts";
import { blobOf } from "../../engine/snapshots/snapshot.ts";
import { entriesUnder, overlay, prune, readText, type Tree } from "../../engine/snapshots/tree.ts";
import { limitsOf, superviseAgent } from "./agent.ts";
import { TurnChannel } from "./channel.ts";
import { checkTurn } from "./check.ts";
import { environmentOf } from "./environment.ts";
import { codeUnderReview } from "./review/files.ts";
import { maskWork, withoutNewSecrets } from "./secrets.ts";
import { TurnTranscript } from "./transcript.ts";
import { contractOf, Worktree } from "./worktree.ts";

const CONFLICT = "Note from Assay: a merge is open in the checkout, with conflicts. Resolve them and commit it first.";

/** Does a `turn` job. Once it has begun it is never tried again, so every fault that can be reported is. */
export async function runTurn(context: RunnerContext, attempt: Attempt, connection: Connection): Promise<TurnRecord> {
  const input = TurnInput.parse(attempt.lease.input);
  const { name: provider, enforced } = attempt.workspace.provider;
  const record: TurnRecord = {
    turn_id: input.turn_id,
    status: "failed",
    failure: null,
    isolation: { provider, enforced },
    agent_version: null,
    usage: NO_USAGE,
    waited_ms: 0,
    work: null,
    check: null,
  };
  const channel = new TurnChannel(connection, attempt);
  try {
    await channel.open();
    const work = (share: Share) => perform({ ...context, attempt, input, channel, share }, record);
    await context.shared.use(input.org, `session/${input.spec.id}`, attempt.signal, work).catch((error: unknown) => {
      channel.lost.throwIfAborted();
      const category =
        error instanceof GitFailure
          ? "repository_unavailable"
          : error instanceof Problem && error.code === "invalid_request"
            ? "setup_failed"
            : "runner_error";
      const failure = failureOf(error) ?? { category, cause: clip(messageOf(error), 2000) };
      const wasCancelled = error === channel.cancelled.reason;
      Object.assign(record, wasCancelled ? { status: "cancelled" } : { status: "failed", failure });
    });
    await channel.flush();
    return attempt.mask.json(record);
  } finally {
    channel.close();
  }
}

type Job = RunnerContext & { attempt: Attempt; input: TurnInput; channel: TurnChannel; share: Share };

/** Fills the record in as it goes, so that a turn which fails still says what it used. */
async function perform({ attempt, input, channel, share, grants }: Job, record: TurnRecord): Promise<void> {
  const { workspace } = attempt;
  const sandboxes = { workspace, limits: limitsOf(input) };
  requireHosts(grants, input.spec.allow_hosts);
  refuseServers(input.spec.brain, input.spec.allow_hosts);
  const credentials = await attempt.secrets();
  const worktree = new Worktree(attempt, input, sandboxes);
  const signal = AbortSignal.any([channel.cancelled, channel.lost]);
  const { base, start } = await worktree.open(share, { grants, credentials, signal });
  const { contract = null, digest = null } = (await contractOf(base)) ?? {};

  const transcript = new TurnTranscript(channel, attempt);
  const lacking = input.kept ? null : await readText(base.tree.get(LACKING_FILE));
  for (const line of lacking?.split("\n") ?? []) transcript.notice(line);
  let agentHosts: HostReached[] = [];
  const reportSetup = () =>
    channel.report(attempt.mask.json({ preparations: setupLog.preparations, agent_hosts: agentHosts }));
  const setupLog: SetupLog = new SetupLog(reportSetup);
  const site = {
    ...sandboxes,
    org: input.org,
    owner: input.spec.id,
    access: accessUnder(grants, input.spec),
    log: setupLog,
    stop: signal,
  };
  const { environment, setting } = await environmentOf(
    site,
    { base: base.tree, start: codeUnderReview(input, start.tree) ?? start.tree, contract },
    transcript,
  );

  const agent = await prepareAgent(attempt, input.asks_approval ? { name: "nop" } : input.spec.brain, {
    grants,
    credentials,
    site: { ...site, share, announce: (line) => transcript.notice(line) },
    price: input.spec.price ?? null,
    maxCostUsd: input.max_cost_usd,
    maxTokens: input.spec.limits.max_tokens ?? null,
  });
  const { gateway, installed } = agent;
  if (installed) record.agent_setup = installed.record;
  using network = await networkFor(
    { rule: environment.rule, hosts: input.spec.allow_hosts, phase: "agent" },
    attempt.signal,
  );
  if (gateway || network) record.isolation.enforced = { ...record.isolation.enforced, network: "gateway" };
  channel.usage = () => gateway?.usage;
  attempt.maySpend = true;
  const asker = { channel, transcript, answered: [...input.answered] };
  const turn = { ...asker, input, base: base.tree, contract, workspace, environment, setting, agent, network };
  if (start.hasConflict) transcript.notice(CONFLICT);
  const prompt = start.hasConflict ? `${input.prompt}\n\n${CONFLICT}` : input.prompt;
  const outcome = await superviseAgent(turn, prompt, start.tree).finally(async () => {
    record.usage = (await gateway?.close())?.usage ?? NO_USAGE;
    agentHosts = network?.egress.reached ?? [];
    if (agentHosts.length > 0) reportSetup();
  });
  Object.assign(record, { agent_version: outcome.version && clip(outcome.version, 100), waited_ms: outcome.waitedMs });
  if (outcome.omitted > 0) transcript.notice(`${outcome.omitted} files were past a limit, and are not kept.`);

  const handover = {
    base,
    start,
    given: start.hasConflict && input.start ? [input.start.commit] : [],
    branch: branchOf(input.spec),
    only: input.setting?.commit_only,
    message: `Turn ${input.number}: ${clip(titleOf(input.prompt), 60)}`,
  };
  const written = overlay(outcome.tree, entriesUnder(EMPTY_IMAGE, "/tmp"));
  const left = await withoutNewSecrets(attempt, contract, start.tree, written);
  const delivery = await deliverOrRepair(
    sandboxes,
    await maskWork(attempt.mask, start.tree, left),
    start.tree,
    handover,
    transcript,
  );
  const { check, log, fault } = await checkTurn(turn, start.tree, outcome, delivery);
  const logOf = (bytes: Bytes) => (bytes.length > 0 ? blobOf(attempt.mask.bytes(bytes)) : null);
  await worktree.keep(base, delivery.worktree, {
    [TURN_FILES.bundle]: delivery.bundle,
    [TURN_FILES.turnDiff]: delivery.turnDiff,
    [TURN_FILES.sessionDiff]: delivery.sessionDiff,
    [TURN_FILES.agentLog]: logOf(outcome.output),
    [TURN_FILES.commandLog]: logOf(log),
  });
  record.work = { base: base.commit, start: start.head, ...describe(delivery), omitted_files: outcome.omitted };
  record.check = check && { ...check, contract: digest };
  // A loop goes by its gates, which may not need what the contract's commands lack.
  record.failure = outcome.failure ?? (input.spec.owner || outcome.wasCancelled ? null : failureOf(fault));
  record.status = outcome.wasCancelled ? "cancelled" : record.failure ? "failed" : "completed";
}

/** An agent that has wrecked its `.git`, or committed a secret, loses its own commits, but not its files. */
async function deliverOrRepair(
  sandboxes: GitSandboxes,
  { tree: left, mayBeCommitted }: { tree: Tree; mayBeCommitted: boolean },
  start: Tree,
  handover: Handover,
  transcript: TurnTranscript,
) {
  try {
    if (!mayBeCommitted) return await deliver(sandboxes, left, handover);
    transcript.notice("The agent's commits may hold a secret, so its files are masked and committed afresh.");
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    transcript.notice(
      `The agent's commits could not be read, so its files are committed afresh. git: ${error.message}`,
    );
  }
  const folder = `${WORKTREE}/.git`;
  const repaired = overlay(
    prune(left, (path) => path === folder),
    entriesUnder(start, folder),
  );
  return deliver(sandboxes, repaired, handover).catch((error: unknown) => {
    if (!(error instanceof GitFailure)) throw error;
    throw new TurnError(
      "work_unreadable",
      `The turn's work could not be committed, and is lost. git: ${error.message}`,
    );
  });
}

function describe(delivery: Delivery): Omit<Work, "base" | "start" | "omitted_files"> {
  let room: number = SESSION_LIMITS.listedChangeChars;
  const fits = (path: string) => {
    room -= Buffer.byteLength(JSON.stringify(path)) + 32;
    return room >= 0;
  };
  const changes = delivery.turnChanges.filter(({ path }) => fits(path)).map(({ path, status }) => ({ path, status }));
  const commits = delivery.commits.map((commit) => ({ ...commit, paths: commit.paths.filter(fits) }));
  const { head, treeId: tree, isRewritten: rewritten, turnChanges, hasMoreCommits } = delivery;
  const truncated = hasMoreCommits || room < 0;
  return { head, tree, rewritten, commits, changes, changed_files: turnChanges.length, truncated };
}
