import { once } from "node:events";
import { connect, isIP } from "node:net";
import { connect as connectTls } from "node:tls";
import { Email } from "../../../core/accounts/account.ts";
import { ACCOUNT_LIMITS } from "../../../core/accounts/limits.ts";
import { Problem } from "../../../core/problems.ts";

export interface MailSettings {
  SMTP_URL?: string;
  MAIL_FROM?: string;
}

export interface Letter {
  subject: string;
  text: string;
}

const LOOPBACK = ["127.0.0.1", "localhost", "::1"];
const SENDER = /^(?:"?([^"<>\p{Cc}]*?)"? *<([^<>]+)>|([^<>]+))$/u;

export const hasMail = (env: MailSettings) => Boolean(env.SMTP_URL?.trim());

/** Anyone may see this, so it never quotes a setting. */
const unfit = (rule: string) =>
  new Problem("unavailable", `This server's mail is set up wrongly. Tell its operator: ${rule}`);

function serverOf(text: string) {
  const url = URL.parse(text.trim());
  const wrong = unfit(
    "SMTP_URL must be smtps://USER:PASSWORD@HOST or smtp://USER:PASSWORD@HOST, with any port, and with signs such as / # ? % in the password percent-encoded.",
  );
  if (!url?.hostname || !/^smtps?:$/.test(url.protocol) || url.pathname.length > 1 || url.search || url.hash)
    throw wrong;
  const secure = url.protocol === "smtps:";
  const host = url.hostname.replace(/^\[|\]$/g, "").toLowerCase();
  try {
    const [user, pass] = [decodeURIComponent(url.username), decodeURIComponent(url.password)];
    return { host, port: Number(url.port || (secure ? 465 : 587)), secure, auth: user ? { user, pass } : undefined };
  } catch {
    throw wrong;
  }
}

function senderOf(text = "") {
  const [, name, inBrackets, bare] = SENDER.exec(text.trim()) ?? [];
  const address = Email.safeParse(inBrackets ?? bare).data;
  if (!address) throw unfit("MAIL_FROM must be an address, such as assay@example.com or Assay <assay@example.com>.");
  return { name: name || "Assay", address };
}

/** Checks the settings at once, so that the caller can refuse a request before it knows whom to write to. */
export function mailerOf(env: MailSettings): (to: string, letter: Letter) => Promise<void> {
  if (!hasMail(env)) {
    const detail =
      "This server sends no mail. Its operator can make you a link that sets a new password: assay account reset-link ADDRESS";
    throw new Problem("not_found", detail);
  }
  const [server, from] = [serverOf(env.SMTP_URL ?? ""), senderOf(env.MAIL_FROM)];
  const { host, port, secure } = server;
  const isLoopback = LOOPBACK.includes(host);
  return async (to, letter) => {
    const { createTransport } = await import("nodemailer");
    const patience = ACCOUNT_LIMITS.waitForMailServerMs;
    // Nodemailer would look the name up itself, which workerd does at a public resolver that knows no private name.
    const connection = secure
      ? connectTls({ host, port, servername: isIP(host) ? undefined : host })
      : connect({ host, port });
    try {
      await once(connection, secure ? "secureConnect" : "connect", { signal: AbortSignal.timeout(patience) });
      const transport = createTransport({
        ...server,
        connection,
        secured: secure,
        // A link is as good as a password, so this holds for a server that asks for none too.
        requireTLS: !isLoopback,
        // A relay on this machine seldom has a certificate that anyone trusts.
        ignoreTLS: isLoopback,
        name: from.address.split("@")[1],
        greetingTimeout: patience,
        socketTimeout: patience,
      });
      const headers = { "Auto-Submitted": "auto-generated" };
      await transport.sendMail({ ...letter, from, to: { name: "", address: Email.parse(to) }, headers });
    } finally {
      connection.on("error", () => {}).destroy();
    }
  };
}
