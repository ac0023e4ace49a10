// Release 0.1.0 kept no list of its objects, and one is listed only when it next wakes. Their names follow from its rows.
import { keysOf } from "../../../core/assignments/prepare.ts";
import { AT_ONCE } from "../../../core/backups/limits.ts";
import { digestOf } from "../../../core/encoding/digest.ts";
import type { Env } from "../../platform/env.ts";
import { sessionRequest } from "../assignments/request.ts";
import { listObjects, namespaceOf } from "./objects.ts";

interface Source {
  table: string;
  /** What follows the org's id in the name. A row for which it is null has no object. */
  id: string;
  bindings: string[];
  toId?: (value: string) => Promise<string>;
}

const SOURCES: Source[] = [
  { table: "pools", id: "name", bindings: ["QUEUES"] },
  // A run's own pool is not in that table.
  { table: "evaluations", id: "iif(finished_at is null, plan ->> 'pool', null)", bindings: ["QUEUES"] },
  { table: "webhooks", id: "id", bindings: ["DELIVERIES"] },
  { table: "agent_sessions", id: "id", bindings: ["SESSIONS", "PUSHES"] },
  { table: "loops", id: "id", bindings: ["LOOPS", "PUSHES"] },
  // Until it is next used, it is in a Session.
  { table: "environments", id: "listing ->> 'id'", bindings: ["LIVE_ENVIRONMENTS", "SESSIONS"] },
  {
    table: "agent_sessions",
    id: "summary ->> 'assignment_id'",
    bindings: ["ASSIGNMENTS"],
    toId: (assignment) => digestOf(`${sessionRequest.name}:${keysOf(assignment).session_key}`),
  },
];

/** One page of one table. Returns the next cursor. */
export async function listUnlisted(env: Env, cursor = "0.0"): Promise<string | null> {
  const [position = 0, after = 0] = cursor.split(".").map(Number);
  const source = SOURCES[position];
  if (!source) return null;
  const rows = await env.DB.prepare(
    `select rowid, org_id, ${source.id} from ${source.table} where rowid > ? and ${source.id} is not null order by rowid limit ?`,
  )
    .bind(after, AT_ONCE.names)
    .raw<[number, string, string]>();
  const names = await Promise.all(rows.map(async ([, org, id]) => `${org}/${(await source.toId?.(id)) ?? id}`));
  await listObjects(
    env,
    source.bindings.flatMap((binding) =>
      names.map((name) => ({ binding, name, id: namespaceOf(env, binding).idFromName(name).toString() })),
    ),
  );
  return rows.length < AT_ONCE.names ? `${position + 1}.0` : `${position}.${rows.at(-1)?.[0]}`;
}
