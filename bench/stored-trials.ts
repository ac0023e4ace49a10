// Whether D1 fills, and whether reads slow down, as trials pile up and are archived: two servers, asked in turn.
import { DAY_MS } from "../core/accounts/limits.ts";
import { ARCHIVE_LIMITS } from "../workers/features/archives/limits.ts";
import { type Figure, figure, median, type Row, ratio, rounds, timed } from "./frame.ts";
import { type Server, startServer } from "./server.ts";
import { type Group, History, idOf, type Shape, trialsIn } from "./stored-history.ts";

const A_MILLION_A_DAY = Math.ceil(1_000_000 / 24 / 60);

interface Part extends Shape {
  /** Of all trials. */
  share: number;
  /** How many such evaluations really go through the archiver. The rest are copies of what it left. */
  archived: number;
}

const [ONCE, FIVE_TIMES] = [
  { tasks: 100, repeats: 1 },
  { tasks: 100, repeats: 5 },
];
const mixOf = (quick: boolean): Part[] => [
  { ...ONCE, share: 0.3, archived: quick ? 60 : 150 },
  { ...FIVE_TIMES, share: 0.398, archived: quick ? 4 : 30 },
  { tasks: 5, repeats: 2, share: 0.1, archived: quick ? 200 : 1300 },
  { tasks: 1, repeats: 1, share: 0.002, archived: quick ? 200 : 2500 },
  { tasks: 1000, repeats: quick ? 5 : 100, share: 0.2, archived: 1 },
];

/** The 10,000 trials that both servers have in D1. Groups 1 to 5 are the mix's. */
const [RECENT_FIVE_TIMES, RECENT_ONCE] = [
  { ...FIVE_TIMES, number: 8 },
  { ...ONCE, number: 9 },
];
const LISTED = 50;

const named = (value: number) => value.toLocaleString("en");
const describe = ({ tasks, repeats }: Shape) => `${named(tasks)} × ${repeats}`;

/** One real trial in a sandbox, in an org with a retention, which has the most to keep in D1. */
async function begin(server: Server): Promise<History> {
  await server.client.createSuite({ name: "all", tasks: ["trivial"] });
  server.startRunner();
  const { id } = await server.client.createEvaluation({
    tasks: ["trivial"],
    agent: { name: "byo", command: "echo done | tee answer" },
  });
  if ((await server.client.wait(id)).summary.scored !== 1) throw new Error("The real trial has no score.");
  await server.stopRunner();
  await server.db.batch([{ sql: "update orgs set retention_days = 3650" }]);
  return new History(server, id);
}

async function addRecent(history: History): Promise<void> {
  await history.make(RECENT_FIVE_TIMES, 10, Date.now());
  await history.make(RECENT_ONCE, LISTED, Date.now());
}

/** Runs the cron until the group is archived, and retention has noted its blobs. The real trial stays, as it is too new. */
async function archive(server: Server, history: History, group: Group) {
  const left = () =>
    history.ask(
      `select count(*) from trials where evaluation_id between '${idOf(group, 0)}' and '${idOf(group, 1e9)}'`,
    );
  const runs: { moved: number; ms: number }[] = [];
  for (let before = await left(); before > 0; ) {
    const ms = await timed(() => server.fireCron(Date.now() - DAY_MS));
    const after = await left();
    if (after === before) throw new Error("The archiver moved nothing.");
    runs.push({ moved: before - after, ms });
    before = after;
  }
  while ((await history.ask("select count(*) from archived_pages where not is_noted")) > 0)
    await server.fireCron(Date.now() - DAY_MS);
  // The last run is short of work, unless it is the only one.
  return runs.length > 1 ? runs.slice(0, -1) : runs;
}

async function* addArchived(
  server: Server,
  history: History,
  part: Part,
  number: number,
  trials: number,
  quick: boolean,
) {
  const [group, name] = [{ ...part, number: number + 1 }, `Evaluations of ${describe(part)}`];
  const holds = () => history.ask("select count(*) from held_blobs");
  const [bytesBefore, holdsBefore] = [await history.bytes(), await holds()];
  await history.make(group, part.archived, Date.now() - 3 * DAY_MS);
  const runs = await archive(server, history, group);
  const evaluations = Math.max(Math.round((trials * part.share) / trialsIn(part)), part.archived);
  const moved = figure(
    `${name}: trials archived in a minute's run`,
    runs.map(({ moved }) => moved),
    "",
  );
  yield quick ? moved : { ...moved, least: A_MILLION_A_DAY };
  yield figure(
    `${name}: the time that it takes`,
    runs.map(({ ms }) => ms / 1000),
    "s",
  );
  const holdsEach = ((await holds()) - holdsBefore) / part.archived;
  await history.copy(group, part.archived, evaluations);
  await history.addHolds(holdsEach * (evaluations - part.archived));
  const bytes = (await history.bytes()) - bytesBefore;
  yield figure(`${name}: bytes of D1 for each trial`, [bytes / evaluations / trialsIn(part)], "");
}

/** By name: the reads of one evaluation and of the lists that begin at it. */
function readsOf(once: Group, fiveTimes: Group): Record<string, string> {
  const [id, page] = [idOf(fiveTimes, 1), `limit=${LISTED}&cursor=${idOf(once, LISTED)}`];
  return {
    Evaluations: `/evaluations?${page}`,
    Board: `/results/protocol?suite=all&${page}`,
    "An evaluation": `/evaluations/${id}`,
    "A page of its trials": `/evaluations/${id}/results?cursor=200`,
    "A trial with its signatures": `/evaluations/${id}/results/${id}.0`,
    Report: `/evaluations/${id}/report`,
    "Report as CSV": `/evaluations/${id}/report?format=csv`,
    Findings: `/evaluations/${id}/findings`,
    Comparison: `/evaluations/${id}/compare/${idOf(fiveTimes, 2)}`,
    "Audit log, by target": `/audit?target=${id}`,
  };
}

const OTHER_READS = {
  "Evaluations, by a status that none has": "/evaluations?status=running",
  Rollouts: "/rollouts",
  Usage: `/billing/usage?limit=${LISTED}`,
  "Audit log": `/audit?limit=${LISTED}`,
  "Audit log, by an action that none has": "/audit?action=none",
  Status: "/status",
};

async function compare(
  name: string,
  few: () => Promise<unknown>,
  many: () => Promise<unknown>,
  quick: boolean,
): Promise<Figure> {
  const pair = async () => [await timed(few), await timed(many)] as const;
  await rounds(3, pair);
  const times = await rounds(quick ? 3 : 5, async () => {
    const pairs = await rounds(5, pair);
    return { few: median(pairs.map(([each]) => each)), many: median(pairs.map(([, each]) => each)) };
  });
  const ms = median(times.map(({ many }) => many)).toFixed(1);
  return ratio(
    `${name} (${ms} ms)`,
    times.map(({ few, many }) => many / few),
    1.5,
  );
}

async function* useLargest(server: Server, group: Group) {
  const [id, name] = [idOf(group, 0), `The archived evaluation of ${named(trialsIn(group))}`];
  const time = (path: string, count: number) =>
    rounds(count, () => timed(() => server.send(`/evaluations/${id}${path}`)));
  yield figure(`${name}: a page of its trials`, await time("/results?cursor=4000", 9));
  yield figure(`${name}: its report`, await time("/report", 5));
  yield figure(`${name}: all of it as CSV`, await time("/report?format=csv", 1));
  const resume = async () => {
    const { summary } = await server.client.resume(id, {});
    if (summary.scored !== trialsIn(group)) throw new Error(`The resume took over ${summary.scored} scores.`);
  };
  yield figure(`${name}: a resume`, [await timed(resume)]);
}

export const measure: Row = async function* ({ quick, trials = quick ? 100_000 : 5_000_000 }) {
  const [small, large] = [await startServer(), await startServer()];
  try {
    const [few, many] = [await begin(small), await begin(large)];
    await addRecent(few);
    const mix = mixOf(quick);
    const unarchived = quick ? 10_000 : ARCHIVE_LIMITS.trialsInD1;
    for (const [number, part] of mix.entries()) yield* addArchived(large, many, part, number, trials, quick);
    // As many as a busy deployment keeps in D1.
    if (!quick) await many.make({ ...FIVE_TIMES, number: 7 }, (unarchived - 10_000) / trialsIn(FIVE_TIMES), Date.now());
    await addRecent(many);
    const [inR2, inD1] = [
      await many.ask("select sum(json_array_length(outline)) from archived_pages"),
      await many.ask("select count(*) from trials"),
    ];
    if (inR2 < 0.99 * trials) throw new Error(`Only ${inR2} trials are archived.`);
    const really = mix.reduce((sum, part) => sum + part.archived * trialsIn(part), 0);
    yield `${named(inD1)} trials are in D1 and ${named(inR2)} archived, in ${named(await many.ask("select count(*) from evaluations"))} evaluations.`;
    yield `The archiver moved ${named(really)} of them. The rest are copies of the rows that it left in D1.`;
    yield { ...figure("D1, where the org has a retention", [(await many.bytes()) / 1e6], "MB"), target: 2000 };
    yield figure("Bytes of D1 for each trial that is not archived", [(await few.bytes()) / 10_000], "");

    yield "Each read, against the same with 10,000 trials stored and none archived.";
    const recent = readsOf(RECENT_ONCE, RECENT_FIVE_TIMES);
    const archived = readsOf({ ...ONCE, number: 1 }, { ...FIVE_TIMES, number: 2 });
    for (const [name, path] of Object.entries(recent)) {
      const before = () => small.send(path);
      yield await compare(`${name}, recent`, before, () => large.send(path), quick);
      yield await compare(`${name}, archived`, before, () => large.send(archived[name] ?? ""), quick);
    }
    for (const [name, path] of Object.entries(OTHER_READS))
      yield await compare(
        name,
        () => small.send(path),
        () => large.send(path),
        quick,
      );
    const largest = mix.at(-1);
    await many.dropHolds();
    yield { ...figure("D1, with no retention, as by default", [(await many.bytes()) / 1e6], "MB"), target: 2000 };
    if (largest) yield* useLargest(large, { ...largest, number: mix.length });
  } finally {
    await Promise.all([small.stop(), large.stop()]);
  }
};
