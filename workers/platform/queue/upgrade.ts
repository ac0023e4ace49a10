import type { Outbox } from "../objects/outbox.ts";
import type { JobMessage } from "./events.ts";
import { DELIVERY_COLUMNS } from "./store.ts";

/** Brings over what release 0.1.0 stored in another form. It runs inside a transaction. */
export function upgradeStorage({ sql, kv }: DurableObjectStorage, outbox: Outbox<JobMessage>): void {
  if (!sql.exec("select * from jobs limit 0").columnNames.includes("offeredTo"))
    for (const column of DELIVERY_COLUMNS) sql.exec(`alter table jobs add column ${column}`);

  // The time at which to give up on a run's own runner.
  const abandonAt = kv.get<number>("abandonAt");
  if (kv.delete("abandonAt")) kv.put("heardAt", abandonAt);

  if (sql.exec("select 1 from sqlite_master where name = 'outbox'").toArray().length === 0) return;
  // Rows in D1 take only a later version than they have, so each event keeps its own, and new ones follow the last.
  const events = sql.exec<{ version: number; data: string }>("select * from outbox order by version").toArray();
  for (const { version, data } of events) {
    outbox.startAfter(version - 1);
    outbox.add({ ...(JSON.parse(data) as JobMessage), lane: "events" });
  }
  const [last] = sql.exec<{ seq: number }>("select seq from sqlite_sequence where name = 'outbox'").toArray();
  outbox.startAfter(last?.seq ?? 0);
  sql.exec("drop table outbox");
}
