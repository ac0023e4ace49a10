import type { Feature } from "../../platform/feature.ts";
import { archiveTrials } from "./archive.ts";

export const feature: Feature = { cron: { archiveTrials } };
