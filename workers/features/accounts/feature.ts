import type { Feature } from "../../platform/feature.ts";
import { userOf } from "./auth.ts";
import { gate } from "./gate.ts";
import { linkRoutes } from "./link-routes.ts";
import type { MailSettings } from "./mail.ts";
import { accountRoutes } from "./routes.ts";
import { hasViewer } from "./viewers.ts";

declare module "../../platform/env.ts" {
  interface Env extends MailSettings {
    SIGN_UP?: string;
    GITHUB_CLIENT_ID?: string;
    GITHUB_CLIENT_SECRET?: string;
  }
}

export const feature: Feature = {
  routes: [accountRoutes, linkRoutes],
  mount: ({ app }) => app.route("/", gate),
  userOf,
  workUnderWay: { console: hasViewer },
};
