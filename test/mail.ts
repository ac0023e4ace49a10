import assert from "node:assert";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import PostalMime, { type Email } from "postal-mime";
import { SMTPServer, type SMTPServerOptions } from "smtp-server";
import { vi } from "vitest";
import { tempFolder } from "./tasks.ts";

export const SMTP_LOGIN = { user: "assay@example.com", password: "p@ss/w#rd% é" };

/** It is on this machine, but Assay takes it for another host, and so insists on TLS. */
export const ELSEWHERE = "127.0.0.2";

/** For `ELSEWHERE`. workerd trusts it if NODE_EXTRA_CA_CERTS names `file` before the first server starts. */
export function makeCertificate() {
  const cwd = tempFolder();
  const words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mail -keyout key -out cert";
  execFileSync("openssl", [...words.split(" "), "-addext", `subjectAltName=IP:${ELSEWHERE}`], { cwd, stdio: "ignore" });
  return { file: join(cwd, "cert"), key: readFileSync(join(cwd, "key")), cert: readFileSync(join(cwd, "cert")) };
}

export type Mail = Email & { recipients: string[]; isSecure: boolean; link: string; token: string };

/** A real SMTP server that takes mail only after a login. It would take a password in the clear, and records each. */
export async function startMailServer(host = "127.0.0.1", options: SMTPServerOptions = {}) {
  const [unread, logins] = [new Array<Mail>(), new Array<{ isSecure: boolean }>()];
  const faults = { refusesMail: false };
  const server = new SMTPServer({
    disableReverseLookup: true,
    allowInsecureAuth: true,
    closeTimeout: 100,
    ...options,
    onAuth({ username, password }, session, done) {
      logins.push({ isSecure: session.secure });
      if (username === SMTP_LOGIN.user && password === SMTP_LOGIN.password) done(null, { user: username });
      else done(new Error("Wrong login"));
    },
    onRcptTo: (_, __, done) => done(faults.refusesMail ? new Error("No such mailbox") : undefined),
    onData(stream, { envelope, secure }, done) {
      const recipients = envelope.rcptTo.map(({ address }) => address);
      const read = async () => {
        const mail = await PostalMime.parse(await buffer(stream));
        const link = /^http\S+/m.exec(mail.text ?? "")?.[0] ?? "";
        unread.push({ ...mail, recipients, isSecure: secure, link, token: link.split("/").at(-1)! });
      };
      read().then(() => done(), done);
    },
  });
  // A client that refuses the certificate hangs up in mid-handshake.
  server.on("error", () => {});
  const listening = server.listen(0, host);
  await once(listening, "listening");
  const login = [SMTP_LOGIN.user, SMTP_LOGIN.password].map(encodeURIComponent).join(":");
  const SMTP_URL = `${options.secure ? "smtps" : "smtp"}://${login}@${host}:${(listening.address() as AddressInfo).port}`;
  return {
    vars: { SMTP_URL, MAIL_FROM: "Assay at Acmé <assay@example.com>" },
    unread,
    logins,
    faults,
    server,
    /** Waits for a mail, and takes it. */
    async take(to: string, subject: RegExp): Promise<Mail> {
      const find = () => unread.findIndex((mail) => mail.recipients.includes(to) && subject.test(mail.subject ?? ""));
      await vi.waitFor(() => assert(find() >= 0, `No mail like ${subject} came to ${to}.`), { timeout: 60_000 });
      return unread.splice(find(), 1)[0]!;
    },
    stop: () => new Promise<void>((closed) => server.close(() => closed())),
  };
}
