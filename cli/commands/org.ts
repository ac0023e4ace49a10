import type { Command } from "commander";
import type { OrgDetails } from "../../core/accounts/org.ts";
import { Role, Scope } from "../../core/accounts/roles.ts";
import { plural } from "../../core/encoding/text.ts";
import { days, daysOf, expiresOption } from "../accounts/options.ts";
import { OrgClient } from "../client/org.ts";
import { collect } from "../client/pages.ts";
import { connect } from "../connection/connect.ts";
import { poolName } from "../runners/options.ts";
import { addExamples, output, subcommand } from "../terminal/commands.ts";
import { badInput } from "../terminal/exit.ts";
import { commaList, oneOf, wholeNumber } from "../terminal/options.ts";
import { answer, listing, note, table } from "../terminal/print.ts";

const api = async () => new OrgClient((await connect()).connection);
const [role, scopes] = [oneOf("role", Role.options), commaList(oneOf("scope", Scope.options))];
const dayOf = (time: string | null) => time?.slice(0, 10) ?? "never";

export function define(group: Command): void {
  addExamples(group, "assay org keys create ci --scopes read,write", "assay org invitations create ada@example.com");

  subcommand(group, "show", "show the org, who you are in it, and its quotas").action(async () => {
    const orgs = await api();
    const [org, { org: _, ...you }] = await Promise.all([orgs.get(), orgs.identity()]);
    const rows = [
      ["Server", orgs.connection.url],
      ["Key", `${you.actor.name} (expires: ${dayOf(you.expires_at)})`],
      ["Rights", `${you.role === null ? "" : `${you.role}: `}${you.scopes.join(", ")}`],
    ];
    answer({ url: orgs.connection.url, ...org, you }, table([...rows, ...describe(org)]));
  });
  subcommand(group, "update", "rename the org, or set how long artifacts are kept")
    .option("--name <name>", "the name that people see")
    .option("--retention <days>", "delete artifacts that are older, for good; or never", days)
    .action(async ({ name, retention }) => {
      if (name === undefined && retention === undefined) throw badInput("Give --name or --retention.");
      const retention_days = retention === undefined ? undefined : daysOf(retention);
      const org = await (await api()).update({ name, retention_days });
      answer(org, table(describe(org)));
    });
  defineKeys(subcommand(group, "keys", "make, list and revoke API keys and runner tokens"));
  defineMembers(subcommand(group, "members", "list members, change their roles, and remove them"));
  defineInvitations(subcommand(group, "invitations", "invite people by a link"));
  subcommand(group, "leave", "leave the org").action(async () => {
    const member = await (await api()).leave();
    answer(member, "You have left the org, and your keys for it are revoked. Next: assay login, or logout.");
  });
  subcommand(group, "audit", "list who changed what, newest first")
    .option("--action <name>", "only this operation, such as createKey")
    .option("--actor <id>", "only this key, or this user and their keys")
    .option("--target <id>", "only what was done to this")
    .option("--limit <n>", "how many events to list", wholeNumber(1, 1_000_000), 50)
    .action(async ({ limit, action, actor, target }) => {
      const events = await collect((await api()).audit({ action, actor, target }), limit);
      const text = listing(events, ({ at, actor, action, target, details }) => {
        const more = Object.entries(details).flatMap(([name, value]) => (value === target ? [] : `${name}=${value}`));
        return { when: at, who: actor.name, action, target, details: more.join(" ") };
      });
      answer({ events }, text || "No events.");
    });
}

function defineKeys(group: Command): void {
  subcommand(group, "create", "make a key, and print it once")
    .argument("<name>", "what it is for")
    .option("--scopes <scopes>", `what it may do, of: ${Scope.options.join(", ")} (default: read,write)`, scopes)
    .option("--pool <name>", "make a runner token, which can only lease from this pool", poolName)
    .addOption(expiresOption())
    .action(async (name, { scopes, pool, expires }) => {
      const key = await (await api()).createKey({ name, scopes, pool, expires_in_days: daysOf(expires) });
      if (!output.isJson)
        note(`Made ${key.id} (${key.scopes.join(", ")}; expires: ${dayOf(key.expires_at)}). It is shown only now:`);
      answer(key, key.key);
    });
  subcommand(group, "list", "list keys, newest first").action(async () => {
    const keys = await collect((await api()).keys());
    const text = listing(keys, ({ id, name, hint, scopes, pool, status, expires_at, used_at }) => {
      const rights = pool === null ? scopes.join(",") : `runner of ${pool}`;
      return { key: id, name, ends_in: hint, scopes: rights, status, expires: dayOf(expires_at), used: dayOf(used_at) };
    });
    answer({ keys }, text || "No keys.");
  });
  subcommand(group, "revoke", "revoke a key; it stops at once")
    .argument("<id>", "as `list` shows it")
    .action(async (id) => {
      const key = await (await api()).revokeKey(id);
      answer(key, `Revoked ${key.id} (${key.name}).`);
    });
}

function defineMembers(group: Command): void {
  subcommand(group, "list", "list members").action(async () => {
    const members = await collect((await api()).members());
    const text = listing(members, ({ id, name, email, role }) => ({ email, name, role, user: id }));
    answer({ members }, text || "The org has only keys, and no members.");
  });
  subcommand(group, "set-role", "change a member's role, and with it what their keys may do")
    .argument("<member>", "an email address or a user's id")
    .argument("<role>", `one of: ${Role.options.join(", ")}`, role)
    .action(async (who, wanted) => {
      const member = await (await api()).setRole(who, wanted);
      answer(member, `${member.email} now has the role ${member.role}.`);
    });
  subcommand(group, "remove", "remove a member, and revoke the keys and runner tokens that they made")
    .argument("<member>", "an email address or a user's id")
    .action(async (who) => {
      const member = await (await api()).removeMember(who);
      answer(member, `Removed ${member.email}, and revoked their keys.`);
    });
}

function defineInvitations(group: Command): void {
  subcommand(group, "create", "make a link that lets one person join; no mail is sent")
    .argument("<email>", "the address with which they will sign in")
    .option("--role <role>", `one of: ${Role.options.join(", ")}`, role, "member")
    .action(async (email, { role }) => {
      const made = await (await api()).invite({ email, role });
      if (!output.isJson) note(`Send this link to ${made.email}. It works once, until ${dayOf(made.expires_at)}:`);
      answer(made, made.url);
    });
  subcommand(group, "list", "list invitations, newest first").action(async () => {
    const invitations = await collect((await api()).invitations());
    const text = listing(invitations, ({ id, email, role, status, expires_at }) => {
      return { invitation: id, email, role, status, expires: dayOf(expires_at) };
    });
    answer({ invitations }, text || "Nobody is invited.");
  });
  subcommand(group, "revoke", "revoke an invitation")
    .argument("<id>", "as `list` shows it")
    .action(async (id) => {
      const invitation = await (await api()).revokeInvitation(id);
      answer(invitation, `Revoked the invitation to ${invitation.email}.`);
    });
}

function describe({ id, slug, name, retention_days, quotas, usage }: OrgDetails): string[][] {
  const settings = [
    ["Org", `${slug} (${name})`],
    ["Id", id],
    ["Artifacts", retention_days === null ? "kept" : `deleted after ${plural(retention_days, "day")}`],
  ];
  if (!quotas) return settings;
  return [
    ...settings,
    ["Evaluations under way", `${usage.active_evaluations} of ${quotas.active_evaluations}`],
    ["Trials today", `${usage.trials_today} of ${quotas.trials_per_day}`],
    ["Active sessions", `${usage.active_sessions} of ${quotas.active_sessions}`],
    ["Running loops", `${usage.active_loops} of ${quotas.active_loops}`],
    ["Live environments", `${usage.active_environments} of ${quotas.active_environments}`],
    ["Requests", `${quotas.requests_per_minute} a minute`],
    ["Uploads", `${quotas.upload_mib_per_day} MiB a day`],
    ["Runners' uploads", `${quotas.runner_upload_mib_per_day} MiB a day`],
  ];
}
