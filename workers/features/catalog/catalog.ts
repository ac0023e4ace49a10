import { eq } from "drizzle-orm";
import { z } from "zod";
import type { UploadedVersion } from "../../../core/accounts/project.ts";
import { type Bytes, fromBase64 } from "../../../core/encoding/bytes.ts";
import { digestOf } from "../../../core/encoding/digest.ts";
import { closedObject } from "../../../core/encoding/shapes.ts";
import { didYouMean } from "../../../core/encoding/spelling.ts";
import { DEFAULT_PROJECT } from "../../../core/evaluations/requests.ts";
import { LIMITS } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import { PINS } from "../../../core/suites/pins.ts";
import { BUILT_IN_SUITES, type Pin, pinnedName } from "../../../core/suites/suite.ts";
import {
  CATALOG_FILES,
  type CatalogContent,
  type CatalogFile,
  type CatalogTask,
  catalogKey,
} from "../../../core/tasks/catalog.ts";
import { FAMILIES } from "../../../core/tasks/files.ts";
import type { Caller } from "../../platform/access/authenticate.ts";
import type { Env } from "../../platform/env.ts";
import { stagedBytes } from "../../platform/staged.ts";
import { findOpenProject } from "../projects/projects.ts";
import { createSuite } from "../suites/create.ts";
import { pushTask } from "../tasks/push.ts";
import { resolveVersions, versionId } from "../tasks/read.ts";
import { taskVersions } from "../tasks/tables.ts";

export const ImportCatalog = closedObject({
  project: z.string().max(100).optional(),
  tasks: z.array(z.string().max(128)).max(LIMITS.evaluationTasks).optional().describe("Catalog keys."),
  suite: z.string().max(128).optional().describe("In place of `tasks`: a built-in suite, which is stored too."),
}).meta({ id: "ImportCatalog" });
export type ImportCatalog = z.infer<typeof ImportCatalog>;

declare module "../../platform/env.ts" {
  interface Env {
    /** Under the local daemon, the catalog of its package. A deployment has it in BLOBS. */
    CATALOG?: Fetcher;
  }
}

async function readFile<File extends CatalogFile>(env: Env, file: File): Promise<CatalogContent<File> | null> {
  const found = await (env.CATALOG?.fetch(`https://catalog/${file}`) ?? env.BLOBS.get(catalogKey(file)));
  if (found instanceof Response && !found.ok)
    throw new Problem("unavailable", `The catalog cannot be read. ${await found.text()}`);
  return found && (CATALOG_FILES[file].parse(await found.json()) as CatalogContent<File>);
}

/** It changes only with the Worker itself. */
let known: CatalogTask[] | null = null;

/** The tasks that ship with Assay. Empty on a deployment that was not made by `npm run deploy`. */
export async function listCatalog(env: Env): Promise<CatalogTask[]> {
  known ??= await readFile(env, "tasks.json");
  return known ?? [];
}

export async function shippedFamily(env: Env, name: string): Promise<Bytes | null> {
  const zip = (await readFile(env, "archives.json"))?.[`${FAMILIES}/${name}`];
  return zip === undefined ? null : fromBase64(zip);
}

function findPin(name: string): Pin {
  const pin = PINS.find((each) => each.name === pinnedName(name));
  if (pin) return pin;
  const detail = `suite: "${name}" is not built in. The choices are: ${[...BUILT_IN_SUITES.keys()].join(", ")}.`;
  throw new Problem("unknown_task", detail, ["suite"]);
}

function findTask(catalog: CatalogTask[], key: string): CatalogTask {
  const task = catalog.find(({ name }) => name === key);
  if (task) return task;
  if (catalog.length === 0)
    throw new Problem("unavailable", "This server has no catalog. Its operator stores it with `npm run deploy`.");
  const names = catalog.map(({ name }) => name);
  const hint = didYouMean(key, names);
  throw new Problem("unknown_task", `tasks: the catalog has no task "${key}".${hint}`, ["tasks"]);
}

/** Copies catalog tasks into a project, as an upload would, but what users did to the stored tasks stands. */
export async function importCatalog(
  caller: Pick<Caller, "org" | "actor">,
  { project: slug = DEFAULT_PROJECT, tasks: keys = [], suite }: ImportCatalog,
): Promise<UploadedVersion[]> {
  if ((suite === undefined) === (keys.length === 0))
    throw new Problem("invalid_request", "tasks: name at least one task, or a suite, and not both.", ["tasks"]);
  const { org } = caller;
  const pin = suite === undefined ? null : findPin(suite);
  const [project, catalog] = await Promise.all([findOpenProject(org, slug), listCatalog(org.env)]);
  const wanted = [...new Set(pin ? Object.keys(pin.tasks) : keys)].map((key) => findTask(catalog, key));

  let archives: Promise<Record<string, string> | null> | undefined;
  const store = async ({ name, digest }: CatalogTask) => {
    const id = await versionId(project, name, digest);
    if ((await org.count(taskVersions, eq(taskVersions.id, id))) > 0) return id;
    archives ??= readFile(org.env, "archives.json");
    const zip = fromBase64((await archives)?.[name] ?? "");
    if (!zip?.length) throw new Problem("unavailable", `This server's catalog lacks the files of ${name}.`);
    const staged = stagedBytes(org, zip, await digestOf(zip));
    return (await pushTask(caller, { name, project: slug, archive: staged.digest, shipped: true }, { zip: staged })).id;
  };
  const tasks = await Promise.all(wanted.map(store));
  if (pin) await createSuite(org, { name: pin.name, description: pin.description, project: slug, tasks });
  return resolveVersions(org, project, tasks);
}
