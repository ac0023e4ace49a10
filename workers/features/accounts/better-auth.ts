// Large: load it only through `authFor`.
import { drizzleAdapter } from "better-auth/adapters/drizzle";
import { APIError, createAuthEndpoint } from "better-auth/api";
import { setSessionCookie } from "better-auth/cookies";
import { betterAuth } from "better-auth/minimal";
import { eq } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { z } from "zod";
import { ACCOUNT_LIMITS, DAY_MS } from "../../../core/accounts/limits.ts";
import { digestOf, hexOf } from "../../../core/encoding/digest.ts";
import { newId } from "../../../core/ids.ts";
import type { Env } from "../../platform/env.ts";
import { log } from "../../platform/log.ts";
import { secretFor } from "../../platform/signing/secrets.ts";
import { isInvited } from "./invitations.ts";
import { ensurePersonalOrg } from "./orgs.ts";
import { signInMethods } from "./settings.ts";
import { userAccounts, userSessions, users, verifications } from "./tables.ts";
import { auditUser, nameOf } from "./users.ts";

/** For a user whom the caller has already identified. It has no URL: only GitHub's callback reaches `handler`. */
const startSession = createAuthEndpoint(
  "/start-session",
  { method: "POST", body: z.object({ userId: z.string() }), metadata: { SERVER_ONLY: true } },
  async (ctx) => {
    const user = await ctx.context.internalAdapter.findUserById(ctx.body.userId);
    if (!user) throw new APIError("UNAUTHORIZED");
    await setSessionCookie(ctx, { user, session: await ctx.context.internalAdapter.createSession(user.id) });
    return { user };
  },
);

export async function createAuth(env: Env, origin: string) {
  const { sign_up, github, mail, sign_up_by_mail } = signInMethods(env);
  const secret = await secretFor(env, "sign-in");
  const schema = { user: users, session: userSessions, account: userAccounts, verification: verifications };
  const app = { clientId: env.GITHUB_CLIENT_ID ?? "", clientSecret: env.GITHUB_CLIENT_SECRET ?? "" };
  // A browser shares cookies among the ports of one host, and so among local homes.
  const home = env.LOCAL === "true" ? `-${hexOf(await digestOf(secret)).slice(0, 8)}` : "";
  return betterAuth({
    baseURL: origin,
    secret,
    database: drizzleAdapter(drizzle(env.DB), { provider: "sqlite", schema }),
    emailAndPassword: {
      enabled: true,
      minPasswordLength: ACCOUNT_LIMITS.passwordMin,
      maxPasswordLength: ACCOUNT_LIMITS.passwordMax,
    },
    socialProviders: github ? { github: app } : {},
    // GitHub joins an account only if both sides have verified its address. Whoever has that mailbox could reset it anyway.
    account: { encryptOAuthTokens: true, accountLinking: { enabled: mail, requireLocalEmailVerified: true } },
    session: { expiresIn: (ACCOUNT_LIMITS.sessionDays * DAY_MS) / 1000, disableSessionRefresh: true },
    plugins: [{ id: "assay", endpoints: { startSession } }],
    databaseHooks: {
      user: {
        create: {
          // Only for GitHub, which vouches for the address in place of a link. `createUser` makes a password's account.
          async before(user) {
            if (sign_up === "closed" && !(user.emailVerified && (await isInvited(env, user.email)))) {
              throw new APIError("FORBIDDEN", { code: "sign_up_closed", message: "Sign-up is closed." });
            }
            // The same refusal as for an address that has an account, so that it tells a stranger nothing.
            if (sign_up_by_mail && !user.emailVerified) {
              throw new APIError("FORBIDDEN", { code: "account_not_linked", message: "The address is not verified." });
            }
            return { data: { ...user, name: nameOf(user.name, user.email) } };
          },
        },
      },
      account: {
        create: {
          // A new user is in no org yet, so this records only a GitHub account that joins an older one.
          async after({ userId }) {
            const user = await drizzle(env.DB).select().from(users).where(eq(users.id, userId)).get();
            if (user) await auditUser(env, user, { action: "linkGitHub" });
          },
        },
      },
      session: { create: { before: ({ userId }) => ensurePersonalOrg(env, userId) } },
    },
    onAPIError: { errorURL: "/auth/failed" },
    // Its counts would live in one isolate's memory. The Limiter keeps ours.
    rateLimit: { enabled: false },
    telemetry: { enabled: false },
    logger: { level: "error", log: (_, message) => log("error", message, { from: "better-auth" }) },
    advanced: {
      cookiePrefix: `assay${home}`,
      ipAddress: { ipAddressHeaders: ["cf-connecting-ip"] },
      database: { generateId: ({ model }) => newId(model === "user" ? "usr" : model, Date.now()) },
    },
  });
}

export type Auth = Awaited<ReturnType<typeof createAuth>>;
