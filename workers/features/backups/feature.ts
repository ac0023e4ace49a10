import type { Feature } from "../../platform/feature.ts";
import { clearAfterBackups } from "./backup.ts";
import { backupRoutes } from "./routes.ts";

export const feature: Feature = { routes: [backupRoutes], cron: { clearAfterBackups } };
