import type { Boot } from "./boot.ts";

const SCHEMA = `
  create table if not exists machines (name text primary key, data text not null) without rowid;
  create table if not exists queues (
    org text not null, pool text not null, wakes integer not null, served integer not null, primary key (org, pool)
  ) without rowid;
`;

/** A microVM that may exist. Its row is written before Vercel is asked, and stays until it is known to have stopped. */
export interface Machine extends Boot {
  name: string;
  state: "starting" | "running" | "stopping";
  /** By then Vercel stops it in any case. */
  endsAt: number;
  stopFailures: number;
  retryAt: number;
  /** By image. */
  builds?: Record<string, "build" | "wait" | "gave up">;
  isSealed?: boolean;
}

/** A Queue that may have jobs for microVMs. */
export type Waiting = { org: string; pool: string; wakes: number };

export class FleetStore {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
    sql.exec(SCHEMA);
  }

  machines(): Machine[] {
    const rows = this.#sql.exec<{ data: string }>("select data from machines");
    return [...rows].map(({ data }) => JSON.parse(data) as Machine);
  }

  add(machine: Machine): void {
    this.#sql.exec("insert into machines values (?, ?)", machine.name, JSON.stringify(machine));
  }

  /** Only if it is still in the state in which it was read. */
  change({ name, state }: Machine, change: Partial<Machine>): void {
    const update = "update machines set data = json_patch(data, ?) where name = ? and data ->> 'state' = ?";
    this.#sql.exec(update, JSON.stringify(change), name, state);
  }

  remove({ name }: Machine): void {
    this.#sql.exec("delete from machines where name = ?", name);
  }

  wake(org: string, pool: string): void {
    this.#sql.exec("insert into queues values (?, ?, 1, 0) on conflict do update set wakes = wakes + 1", org, pool);
  }

  /** The least recently asked first. */
  queues(limit: number): Waiting[] {
    return [...this.#sql.exec<Waiting>("select org, pool, wakes from queues order by served limit ?", limit)];
  }

  moveToBack({ org, pool }: Waiting): void {
    const update = "update queues set served = (select max(served) + 1 from queues) where org = ? and pool = ?";
    this.#sql.exec(update, org, pool);
  }

  /** Unless it was woken again while it was being asked. */
  forget({ org, pool, wakes }: Waiting): void {
    this.#sql.exec("delete from queues where org = ? and pool = ? and wakes = ?", org, pool, wakes);
  }
}
