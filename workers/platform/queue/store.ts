import { BOOTING } from "../../../core/jobs/protocol.ts";
import type { Budget } from "./budget.ts";
import type { Job } from "./job.ts";
import { countOf } from "./ranges.ts";
import { type Batch, type Candidate } from "./scheduling.ts";

export const DELIVERY_COLUMNS = [
  "offeredTo text",
  "confirms integer not null default 0",
  "undelivered integer not null default 0",
];

const SCHEMA = `
  create table if not exists batches (
    owner text primary key, is_open integer not null, served integer not null, data text not null
  ) without rowid;
  create index if not exists batches_open on batches (served) where is_open;
  create table if not exists budgets ("group" text primary key, data text not null) without rowid;
  create table if not exists jobs (
    owner text not null, "index" integer not null, state text not null,
    attemptId text not null, attemptNumber integer not null, failures integer not null,
    runner text not null, expiresAt integer not null, ${DELIVERY_COLUMNS.join(", ")},
    primary key (owner, "index")
  ) without rowid;
  create index if not exists jobs_live on jobs (state, owner);
`;

type Row<Shape> = Shape & Record<string, SqlStorageValue>;

/** The rows of one Queue. A closed batch keeps its row, so that adding it again starts nothing. */
export class QueueStore {
  readonly #sql: SqlStorage;
  #nextExpiry: number | undefined;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
    sql.exec(SCHEMA);
  }

  /** False if the owner already has a batch. */
  addBatch(batch: Batch): boolean {
    const insert = "insert into batches values (?, 1, 0, ?) on conflict do nothing";
    const isNew = this.#sql.exec(insert, batch.owner, JSON.stringify(batch)).rowsWritten > 0;
    if (isNew) this.#saveShared(batch);
    return isNew;
  }

  openBatch(owner: string): Batch | undefined {
    const [row] = this.#sql.exec<{ data: string }>("select data from batches where owner = ? and is_open", owner);
    const batch = row && (JSON.parse(row.data) as Batch);
    if (!batch?.budget || batch.group === undefined) return batch;
    const shared = this.#sql.exec<{ data: string }>('select data from budgets where "group" = ?', batch.group).one();
    return { ...batch, budget: JSON.parse(shared.data) as Budget };
  }

  /** The open batches that draw on the same budget as this one, which may itself be closed. */
  sharersOf({ owner, group }: Batch): Batch[] {
    const inGroup = "select owner from batches indexed by batches_open where is_open and data ->> 'group' = ?";
    const rows = group === undefined ? [{ owner }] : this.#sql.exec<{ owner: string }>(inGroup, group).toArray();
    return rows.flatMap((row) => this.openBatch(row.owner) ?? []);
  }

  #saveShared({ group, budget }: Batch): void {
    if (group !== undefined && budget)
      this.#sql.exec("insert or replace into budgets values (?, ?)", group, JSON.stringify(budget));
  }

  hasOpenBatch(): boolean {
    return this.#sql.exec("select 1 from batches where is_open limit 1").toArray().length > 0;
  }

  /** Moves the batch to the back of the line. */
  saveServed(batch: Batch): void {
    const update =
      "update batches set data = ?, served = (select max(served) + 1 from batches where is_open) where owner = ?";
    this.#sql.exec(update, JSON.stringify(batch), batch.owner);
    this.#saveShared(batch);
  }

  saveBatch(batch: Batch): void {
    this.#sql.exec("update batches set data = ? where owner = ?", JSON.stringify(batch), batch.owner);
    this.#saveShared(batch);
  }

  closeBatch(batch: Batch): void {
    this.#sql.exec("update batches set is_open = 0, data = '' where owner = ?", batch.owner);
    this.#sql.exec("delete from jobs where owner = ?", batch.owner);
  }

  candidates(): Candidate[] {
    const live = Map.groupBy(this.#jobs("state in ('leased', 'waiting')"), ({ owner }) => owner);
    const rows = this.#sql.exec<{ data: string }>("select data from batches where is_open order by served");
    return rows.toArray().map(({ data }) => {
      const batch = JSON.parse(data) as Batch;
      const jobs = live.get(batch.owner) ?? [];
      const holders = jobs.filter(({ state }) => state === "leased").map(({ runner }) => runner);
      return { batch, holders, available: countOf(batch.pending) + jobs.length - holders.length };
    });
  }

  job(owner: string, index: number): Job | undefined {
    return this.#jobs(`owner = ? and "index" = ?`, owner, index)[0];
  }

  firstJob(owner: string, state: Job["state"]): Job | undefined {
    // Left to choose, SQLite walks the primary key, through every finished job of the batch.
    const first = "select * from jobs indexed by jobs_live where state = ? and owner = ? limit 1";
    return this.#sql.exec<Row<Job>>(first, state, owner).toArray()[0];
  }

  leasedJobs(owner: string): Job[] {
    return this.#jobs("state = 'leased' and owner = ?", owner);
  }

  /** The runner's leases that have had no heartbeat. */
  offeredJobs(runner: string): Job[] {
    return this.#jobs("state = 'leased' and runner = ? and offeredTo is not null", runner);
  }

  bootingJobs(): Job[] {
    return this.#jobs("state = 'leased' and runner = ?", BOOTING);
  }

  expiredJobs(now: number): Job[] {
    if (now < this.nextExpiry()) return [];
    this.forgetExpiry();
    return this.#jobs("state = 'leased' and expiresAt <= ?", now);
  }

  /** No lease runs out before this. It is remembered, or every heartbeat would read every lease. */
  nextExpiry(): number {
    const earliest = "select min(expiresAt) as at from jobs where state = 'leased'";
    return (this.#nextExpiry ??= this.#sql.exec<{ at: number | null }>(earliest).one().at ?? Infinity);
  }

  forgetExpiry(): void {
    this.#nextExpiry = undefined;
  }

  saveJob(job: Job): void {
    const { owner, index, state, attemptId, attemptNumber, failures, runner, expiresAt } = job;
    const values = [owner, index, state, attemptId, attemptNumber, failures, runner, expiresAt];
    const delivery = [job.offeredTo, job.confirms, job.undelivered];
    this.#sql.exec("insert or replace into jobs values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", ...values, ...delivery);
    if (state === "leased") this.#nextExpiry &&= Math.min(this.#nextExpiry, expiresAt);
  }

  /** Unlike `saveJob` it leaves the index alone, which halves the rows that heartbeats are billed for. */
  extendLease({ owner, index }: Job, expiresAt: number): void {
    const update = 'update jobs set expiresAt = ?, offeredTo = null where owner = ? and "index" = ?';
    this.#sql.exec(update, expiresAt, owner, index);
    this.#nextExpiry &&= Math.min(this.#nextExpiry, expiresAt);
  }

  /** Not the time that a microVM has to boot in, which no heartbeat extends. */
  extendAll(expiresAt: number): void {
    const update = "update jobs set expiresAt = ?1 where state = 'leased' and expiresAt < ?1 and runner != ?2";
    this.#sql.exec(update, expiresAt, BOOTING);
    this.forgetExpiry();
  }

  #jobs(where: string, ...values: SqlStorageValue[]): Job[] {
    return this.#sql.exec<Row<Job>>(`select * from jobs where ${where}`, ...values).toArray();
  }
}
