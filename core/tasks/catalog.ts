import { z } from "zod";
import { TaskFacts, TaskName } from "./version.ts";

export const CatalogTask = TaskFacts.extend({ name: TaskName }).meta({ id: "CatalogTask" });
export type CatalogTask = z.infer<typeof CatalogTask>;

/** The catalog as a server gets it from the package. The archives hold hidden tests, and no route serves that file. */
export const CATALOG_FILES = {
  "tasks.json": z.array(CatalogTask),
  /** Each task's ZIP in base64, by name, and each family's by its folder. */
  "archives.json": z.record(z.string(), z.string()),
};
export type CatalogFile = keyof typeof CATALOG_FILES;
export type CatalogContent<File extends CatalogFile> = z.infer<(typeof CATALOG_FILES)[File]>;

/** In a deployment's bucket, outside every org's folder. */
export const catalogKey = (file: CatalogFile) => `catalog/${file}`;
