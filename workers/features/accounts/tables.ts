import { index, integer, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { Actor } from "../../../core/accounts/actor.ts";
import type { Role } from "../../../core/accounts/roles.ts";
import { orgId } from "../../platform/tables.ts";

// The first four are better-auth's, which finds each column by its name here. A user belongs to no one org.

const time = (name: string) => integer(name, { mode: "timestamp_ms" });
const common = () => ({
  id: text("id").primaryKey(),
  createdAt: time("created_at").notNull(),
  updatedAt: time("updated_at").notNull(),
});
const userId = () =>
  text("user_id")
    .notNull()
    .references(() => users.id, { onDelete: "cascade" });

export const users = sqliteTable("users", {
  ...common(),
  name: text("name").notNull(),
  email: text("email").notNull().unique(),
  emailVerified: integer("email_verified", { mode: "boolean" }).notNull(),
  image: text("image"),
});

export const userSessions = sqliteTable(
  "user_sessions",
  {
    ...common(),
    userId: userId(),
    token: text("token").notNull().unique(),
    expiresAt: time("expires_at").notNull(),
    ipAddress: text("ip_address"),
    userAgent: text("user_agent"),
  },
  (table) => [index("user_sessions_user").on(table.userId)],
);

export const userAccounts = sqliteTable(
  "user_accounts",
  {
    ...common(),
    userId: userId(),
    providerId: text("provider_id").notNull(),
    accountId: text("account_id").notNull(),
    password: text("password"),
    accessToken: text("access_token"),
    refreshToken: text("refresh_token"),
    idToken: text("id_token"),
    accessTokenExpiresAt: time("access_token_expires_at"),
    refreshTokenExpiresAt: time("refresh_token_expires_at"),
    scope: text("scope"),
  },
  (table) => [
    index("user_accounts_user").on(table.userId),
    uniqueIndex("user_accounts_provider").on(table.providerId, table.accountId),
  ],
);

export const verifications = sqliteTable(
  "verifications",
  {
    ...common(),
    identifier: text("identifier").notNull(),
    value: text("value").notNull(),
    expiresAt: time("expires_at").notNull(),
  },
  (table) => [index("verifications_identifier").on(table.identifier)],
);

export const signInLinks = sqliteTable("sign_in_links", {
  hash: text("hash").primaryKey(),
  userId: userId(),
  next: text("next").notNull(),
  expiresAt: integer("expires_at").notNull(),
});

/** What a link allows for an address, which may have no account yet. */
export const addressLinks = sqliteTable(
  "address_links",
  {
    hash: text("hash").primaryKey(),
    /** Also the first part of the link's path. */
    purpose: text("purpose").notNull().$type<"password" | "verify">(),
    email: text("email").notNull(),
    /** False for one that the operator hands on, which shows nothing about the address. */
    isMailed: integer("is_mailed", { mode: "boolean" }).notNull(),
    next: text("next").notNull(),
    expiresAt: integer("expires_at").notNull(),
  },
  (table) => [index("address_links_email").on(table.email), index("address_links_end").on(table.expiresAt)],
);

export const invitations = sqliteTable(
  "invitations",
  {
    id: text("id").primaryKey(),
    orgId: orgId(),
    hash: text("hash").notNull().unique(),
    email: text("email").notNull(),
    role: text("role").notNull().$type<Role>(),
    status: text("status").notNull().$type<"open" | "accepted" | "revoked">(),
    invitedBy: text("invited_by", { mode: "json" }).notNull().$type<Actor>(),
    createdAt: integer("created_at").notNull(),
    expiresAt: integer("expires_at").notNull(),
  },
  (table) => [index("invitations_org").on(table.orgId, table.id), index("invitations_email").on(table.email)],
);
