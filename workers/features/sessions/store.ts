import type { Setup } from "../../../core/environments/setup.ts";
import { MiB } from "../../../core/limits.ts";
import type { EventBody, PastTurn, SessionEvent } from "../../../core/sessions/events.ts";
import type { KeptWork } from "../../../core/sessions/job.ts";
import type { TurnRecord } from "../../../core/sessions/record.ts";
import type { PermissionRequest, TurnResult } from "../../../core/sessions/session.ts";
import { hasEnded } from "../../../core/sessions/session.ts";
import type { SessionSpec } from "../../../core/sessions/spec.ts";
import type { Usage } from "../../../core/trials/record.ts";
import type { Prompt } from "./requests.ts";
import type { TurnState } from "./turns.ts";

const SCHEMA = `
  create table turns (number integer primary key, key text not null unique, is_open integer not null, data text not null);
  create index turns_open on turns (number) where is_open;
  create table events (seq integer primary key, turn_id text, at integer not null, late integer not null, body text not null);
  create index events_of_turn on events (turn_id);
  create table requests (id text primary key, turn_id text not null, status text not null, data text not null);
`;

const PAGE_CHARS = MiB;

/** What a session is, besides its turns. */
export interface SessionState {
  org: string;
  spec: SessionSpec;
  createdAt: number;
  updatedAt: number;
  version: number;
  isClosed: boolean;
  kept: KeptWork | null;
  verdict: TurnResult["verdict"];
  usage: Usage;
  /** What is known to be spent, even where the total is not. */
  spentUsd: number;
  durationMs: number;
}

export type SignedTurn = Pick<TurnResult, "artifacts" | "result" | "countersignature"> & { record: TurnRecord };

/** The large parts of a turn, which are read only when they are needed. */
interface Parts {
  prompt: Prompt;
  signed: SignedTurn;
  recalled: PastTurn;
  setup: Setup;
}

/** The rows of one agent session. */
export class SessionStore {
  readonly #sql: SqlStorage;
  readonly #kv: SyncKvStorage;

  constructor({ sql, kv }: DurableObjectStorage) {
    this.#sql = sql;
    this.#kv = kv;
  }

  /** Only now, so that asking for an id that does not exist stores nothing. */
  create(session: SessionState): void {
    this.#sql.exec(SCHEMA);
    this.saveSession(session);
  }

  session(): SessionState | undefined {
    return this.#kv.get<SessionState>("session");
  }

  saveSession(session: SessionState): void {
    this.#kv.put("session", session);
  }

  part<Name extends keyof Parts>(name: Name, number: number): Parts[Name] | undefined {
    return this.#kv.get<Parts[Name]>(`${name}/${number}`);
  }

  savePart<Name extends keyof Parts>(name: Name, number: number, part: Parts[Name]): void {
    this.#kv.put(`${name}/${number}`, part);
  }

  addTurn(state: TurnState, prompt: Prompt): void {
    this.#sql.exec("insert into turns values (?, ?, 1, ?)", state.turn.number, prompt.key, JSON.stringify(state));
    this.savePart("prompt", state.turn.number, prompt);
  }

  saveTurn(state: TurnState): void {
    const { number, status } = state.turn;
    const update = "update turns set is_open = ?, data = ? where number = ?";
    this.#sql.exec(update, hasEnded(status) ? 0 : 1, JSON.stringify(state), number);
  }

  turn(number: number): TurnState | undefined {
    return this.#all<TurnState>("turns where number = ?", number)[0];
  }

  turnWithKey(key: string): TurnState | undefined {
    return this.#all<TurnState>("turns where key = ?", key)[0];
  }

  lastTurn(): TurnState | undefined {
    return this.#all<TurnState>("turns order by number desc limit 1")[0];
  }

  openTurns(): TurnState[] {
    return this.#all("turns where is_open order by number");
  }

  turnsAfter(number: number, limit: number): TurnState[] {
    return this.#all("turns where number > ? order by number limit ?", number, limit);
  }

  saveRequest(request: PermissionRequest): void {
    const upsert = "insert into requests values (?1, ?2, ?3, ?4) on conflict do update set status = ?3, data = ?4";
    this.#sql.exec(upsert, request.id, request.turn_id, request.status, JSON.stringify(request));
  }

  request(id: string): PermissionRequest | undefined {
    return this.#all<PermissionRequest>("requests where id = ?", id)[0];
  }

  pendingRequests(): PermissionRequest[] {
    return this.#all("requests where status = 'pending' order by rowid");
  }

  requestsOf(turnId: string): PermissionRequest[] {
    return this.#all("requests where turn_id = ? order by rowid", turnId);
  }

  requestsAfter(id: string, limit: number): PermissionRequest[] {
    const after = "coalesce((select rowid from requests where id = ?), 0)";
    return this.#all(`requests where rowid > ${after} order by rowid limit ?`, id, limit);
  }

  addEvent(turnId: string | null, body: EventBody, at: number, late = false): void {
    const insert = "insert into events (turn_id, at, late, body) values (?, ?, ?, ?)";
    this.#sql.exec(insert, turnId, at, late ? 1 : 0, JSON.stringify(body));
  }

  lastEventAt(): number {
    return this.#sql.exec<{ at: number }>("select at from events order by seq desc limit 1").one().at;
  }

  eventsAfter(cursor: number, limit: number): { items: SessionEvent[]; hasMore: boolean } {
    return this.#events("seq > ? order by seq", cursor, limit);
  }

  /** Newest first. */
  eventsBefore(cursor: number, limit: number): { items: SessionEvent[]; hasMore: boolean } {
    return this.#events("seq < ? order by seq desc", cursor, limit);
  }

  /** A page also ends once it is large. */
  #events(which: string, cursor: number, limit: number): { items: SessionEvent[]; hasMore: boolean } {
    type Row = { seq: number; turn_id: string | null; at: number; late: number; body: string };
    const rows = this.#sql.exec<Row>(`select * from events where ${which} limit ?`, cursor, limit + 1);
    const items: SessionEvent[] = [];
    let chars = 0;
    for (const { seq, turn_id, at, late, body } of rows) {
      if (items.length === limit || chars > PAGE_CHARS) return { items, hasMore: true };
      chars += body.length;
      const place = { cursor: String(seq), turn_id, at: new Date(at).toISOString(), late: late === 1 };
      items.push({ ...place, ...(JSON.parse(body) as EventBody) });
    }
    return { items, hasMore: false };
  }

  *eventsOf(turnId: string): Generator<EventBody> {
    const rows = this.#sql.exec<{ body: string }>("select body from events where turn_id = ? order by seq", turnId);
    for (const { body } of rows) yield JSON.parse(body) as EventBody;
  }

  #all<Value>(from: string, ...values: SqlStorageValue[]): Value[] {
    const rows = this.#sql.exec<{ data: string }>(`select data from ${from}`, ...values);
    return rows.toArray().map(({ data }) => JSON.parse(data) as Value);
  }
}
