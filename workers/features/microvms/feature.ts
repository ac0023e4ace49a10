import type { Feature } from "../../platform/feature.ts";
import { forgetIdleImages } from "./images.ts";
import type { Fleet } from "./object.ts";
import { microVmRoutes } from "./routes.ts";
import type { MicroVmVariables } from "./schemas.ts";
import { fleetOf, hasMicroVms } from "./settings.ts";
import { sweepMicroVms } from "./sweep.ts";

declare module "../../platform/env.ts" {
  interface Env extends MicroVmVariables {
    FLEETS: DurableObjectNamespace<Fleet>;
  }
}

export const feature: Feature = {
  routes: [microVmRoutes],
  cron: { sweepMicroVms, forgetIdleImages },
  /** The Fleet only takes a note here. It calls Vercel from its own alarm. */
  async onPoolNews({ env, id }, pool) {
    if (hasMicroVms(env, id, pool)) await fleetOf(env).notify([{ org: id, pool }]);
  },
};
