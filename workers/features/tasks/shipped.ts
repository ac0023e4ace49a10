import { type SQL, sql } from "drizzle-orm";
import { PINS } from "../../../core/suites/pins.ts";
import { tasks, taskVersions } from "./tables.ts";

/**
 * A stored task's latest version, once a version that ships with Assay is pushed, and before that version's row is
 * written. The pins list all that has ever shipped. A latest version that is not the last of those to arrive is a user's choice.
 */
export function latestAfterShipping(name: string, versionId: string): SQL {
  const shipped = JSON.stringify(PINS.flatMap((pin) => pin.tasks[name] ?? []));
  const lastShipped = sql`select id from ${taskVersions}
    where task_id = ${tasks.id} and digest in (select value from json_each(${shipped})) order by created_at desc limit 1`;
  const isNew = sql`not exists (select 1 from ${taskVersions} where id = ${versionId})`;
  return sql`iif(${isNew} and ${tasks.latestVersionId} = (${lastShipped}), ${versionId}, ${tasks.latestVersionId})`;
}
