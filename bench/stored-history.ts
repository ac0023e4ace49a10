// Makes up a deployment's past in SQL, from the rows of one trial that really ran.
import type { Server } from "./server.ts";

export interface Shape {
  tasks: number;
  repeats: number;
}

/** Evaluations of one shape. A later group's ids sort after an earlier one's, and all before any real id. */
export interface Group extends Shape {
  number: number;
}

export const trialsIn = ({ tasks, repeats }: Shape) => tasks * repeats;
export const idOf = ({ number }: Group, at: number) => `ev_0${number}${String(at).padStart(18, "0")}`;

const TRIALS_AT_ONCE = 10_000;
const HOLDS_AT_ONCE = 250_000;

const count = (name: string, from: number, to: number) =>
  `${name}(i) as (select ${from} union all select i + 1 from ${name} where i < ${to - 1})`;
const ids = (group: Group, from: number, to: number) =>
  `${count("n", from, to)}, made(id, i) as (select printf('ev_0${group.number}%018d', i), i from n)`;
const hex = (bytes: number) => `lower(hex(randomblob(${bytes})))`;
const DIGEST = `'sha256:' || ${hex(32)}`;
const upTo = (most: number) => `abs(random() % ${most})`;

export class History {
  readonly #server: Server;
  /** The evaluation of the real trial. */
  readonly #real: string;

  constructor(server: Server, real: string) {
    this.#server = server;
    this.#real = real;
  }

  async ask(query: string): Promise<number> {
    const [answer] = await this.#server.db.batch([{ sql: query }]);
    return Number(Object.values(answer?.results[0] ?? {})[0]);
  }

  /** Of the whole database, with its indexes, as D1 reports it. */
  async bytes(): Promise<number> {
    const [answer] = await this.#server.db.batch([{ sql: "select 1" }]);
    return answer?.meta.size_after ?? Number.NaN;
  }

  async #run(...statements: string[]): Promise<void> {
    await this.#server.db.batch(statements.map((sql) => ({ sql: sql.replaceAll("REAL", `'${this.#real}'`) })));
  }

  /** Finished evaluations, as they are before archiving. Every digest, id, time and cost in them is drawn afresh. */
  async make(group: Group, evaluations: number, finishedAt: number): Promise<void> {
    const [each, made] = [trialsIn(group), `with recursive ${ids(group, 0, evaluations)}`];
    await this.#run(
      `${made}, ${count("task", 0, group.tasks)}
      insert into evaluations (id, org_id, project_id, kind, task_set, status, created_at, finished_at, plan)
      select made.id, org_id, project_id, kind, task_set, status, created_at, ${finishedAt} + made.i,
        json_set(plan, '$.repeats', ${group.repeats}, '$.tasks', json((select json_group_array(json_set(plan -> '$.tasks[0]',
          '$.name', 'task-' || task.i || ${hex(7)}, '$.version_id', 'tv_' || ${hex(10)}, '$.digest', ${DIGEST}, '$.archive', ${DIGEST})) from task)))
      from made cross join evaluations where evaluations.id = REAL`,
      `${made} insert into billing_usage select made.id, org_id, finished_at, ${each}, 0, duration_ms, report
      from made cross join billing_usage where evaluation_id = REAL`,
      `${made} insert into audit_events (id, org_id, actor, action, target, details, request_id, created_at)
      select replace(made.id, 'ev_', 'aud_'), org_id, actor, action, made.id, details, request_id, created_at
      from made cross join audit_events where target = REAL`,
    );
    for (let first = 0; first < evaluations * each; first += TRIALS_AT_ONCE)
      await this.#makeTrials(group, first, Math.min(first + TRIALS_AT_ONCE, evaluations * each));
    const own = `evaluation_id like 'ev_0${group.number}%'`;
    await this.#run(
      `insert into tallies select org_id, evaluation_id, idx / ${group.repeats}, count(*), 0, total(reward)
      from trials where ${own} group by 2, 3`,
      `insert into transcript_segments select org_id, evaluation_id, min(idx), 1, ${DIGEST}, 100000, json_group_array(idx), '[]'
      from trials where ${own} group by 2, idx / 100`,
      `insert into findings select org_id, evaluation_id, idx, '', json_array(json_object('kind', 'false_success', 'reason', ${hex(180)}))
      from trials where ${own} and version % 20 = 7`,
    );
  }

  /** The first trial of each evaluation keeps the real result's place, so that it can be opened. */
  #makeTrials(group: Group, from: number, to: number): Promise<void> {
    const each = trialsIn(group);
    const stages = ["builds", "tests"].map((name) => `json_object('name', '${name}', 'score', reward)`).join();
    return this.#run(`with recursive ${count("n", from, to)},
      drawn as materialized (select i, ${upTo(2)} as reward, ${upTo(900_000)} as input, ${upTo(30_000)} as output from n)
      insert into trials (org_id, evaluation_id, idx, version, status, reward, failure_category, detail, location, countersignature)
      select org_id, printf('ev_0${group.number}%018d', i / ${each}), i % ${each}, 1000000 + i, 'scored', drawn.reward,
        iif(drawn.reward, null, 'tests_failed'),
        json_set(detail, '$.stages', json_array(${stages.replaceAll("reward", "drawn.reward")}), '$.grader_reward', drawn.reward,
          '$.attempt.id', 'att_' || ${hex(10)}, '$.duration_ms', ${upTo(900_000)}, '$.tokens', input + output,
          '$.input_tokens', input, '$.cached_input_tokens', input / 2, '$.output_tokens', output, '$.cost_usd', input * 3e-6 + output * 15e-6,
          '$.artifacts', json((select json_group_array(json_set(value, '$.digest', ${DIGEST})) from json_each(detail, '$.artifacts')))),
        iif(i % ${each} = 0, location, json_set(location, '$.blob', ${DIGEST})),
        json_set(countersignature, '$.signatures[0].sig', ${hex(44)}, '$.payload', ${hex(100)} || substr(countersignature ->> 'payload', 201))
      from drawn cross join trials where evaluation_id = REAL`);
  }

  /** Copies the group's first evaluations in turn until it has this many, with their rows in every table that names an evaluation. */
  async copy(group: Group, originals: number, evaluations: number): Promise<void> {
    const [schema] = await this.#server.db.batch([
      { sql: "select name from sqlite_master where type = 'table' and sql like '%`evaluation_id`%'" },
    ]);
    const keys = new Map([
      ["evaluations", "id"],
      ["audit_events", "target"],
      ...(schema?.results ?? []).map(({ name }) => [String(name), "evaluation_id"] as const),
    ]);
    const inserts: string[] = [];
    for (const [table, key] of keys) {
      const [columns] = await this.#server.db.batch([{ sql: `pragma table_info(${table})` }]);
      const values = (columns?.results ?? []).map(({ name }) =>
        name === key ? "made.id" : name === "id" ? "replace(made.id, 'ev_', 'aud_')" : `t."${String(name)}"`,
      );
      inserts.push(`insert into ${table} select ${values.join()} from made cross join ${table} as t
        on t.${key} = printf('ev_0${group.number}%018d', made.i % ${originals})
        ${table === "audit_events" ? "and t.org_id = (select org_id from evaluations where id = REAL)" : ""}`);
    }
    const step = Math.min(Math.ceil((10 * TRIALS_AT_ONCE) / trialsIn(group)), 5000);
    for (let first = originals; first < evaluations; first += step) {
      const made = `with recursive ${ids(group, first, Math.min(first + step, evaluations))}`;
      await this.#run(...inserts.map((insert) => `${made} ${insert}`));
    }
  }

  /** An org with no retention has none. */
  async dropHolds(): Promise<void> {
    await this.#run("update orgs set retention_days = null", "delete from held_blobs");
  }

  /** Random keys, a slice of their range at a time, which fills the table's pages as any random order would. */
  async addHolds(holds: number): Promise<void> {
    const slices = Math.ceil(holds / HOLDS_AT_ONCE);
    const width = Math.floor(2 ** 49 / slices);
    for (let slice = 0; slice < slices; slice++) {
      await this.#run(`with recursive ${count("n", 0, Math.ceil(holds / slices))}, one as materialized (select * from held_blobs limit 1)
        insert or ignore into held_blobs select ${slice * width} + ${upTo(width)}, owner, until from one cross join n`);
    }
  }
}
