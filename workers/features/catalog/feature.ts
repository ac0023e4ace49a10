import type { Feature } from "../../platform/feature.ts";
import { shippedFamily } from "./catalog.ts";
import { catalogRoutes } from "./routes.ts";

export const feature: Feature = { routes: [catalogRoutes], shippedFamily };
