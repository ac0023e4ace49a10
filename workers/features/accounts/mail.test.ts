import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { ELSEWHERE, makeCertificate, startMailServer } from "../../../test/mail.ts";
import { mailerOf } from "./mail.ts";

const LETTER = { subject: "Hello", text: "One line.\n.\nAnother.\n" };
const local = await startMailServer("127.0.0.1", makeCertificate());
afterAll(local.stop);

test("a server on loopback gets the login and the letter as they were written", async () => {
  await mailerOf(local.vars)("o'brien+x@example.com", LETTER);
  expect(await local.take("o'brien+x@example.com", /Hello/)).toMatchObject({
    from: { name: "Assay at Acmé", address: "assay@example.com" },
    recipients: ["o'brien+x@example.com"],
    text: LETTER.text,
  });
});

test.for([
  ["offers no TLS", { disabledCommands: ["STARTTLS"] }],
  ["upgrades with a certificate that nobody trusts", {}],
  ["starts with such a certificate", { secure: true }],
])("any other server gets no password if it %s", async ([, options]) => {
  const other = await startMailServer(ELSEWHERE, { ...makeCertificate(), ...(options as object) });
  onTestFinished(other.stop);
  await expect(mailerOf(other.vars)("a@example.com", LETTER)).rejects.toThrow(/STARTTLS|certificate/);
  expect([other.logins, other.unread]).toEqual([[], []]);
});

test.for(["a@example.com\r\nBcc: b@example.com", "a@example.com, b@example.com", '"a" <b@example.com>'])(
  "%j is no address to write to",
  async (to) => {
    await expect(mailerOf(local.vars)(to, LETTER)).rejects.toThrow(/email address/);
    expect(local.unread).toEqual([]);
  },
);

describe("a wrong setting is named, and never quoted", () => {
  test.for([
    "127.0.0.1:25",
    "https://127.0.0.1",
    "smtp://user:12#hush@127.0.0.1",
    "smtp://user:hush/@127.0.0.1",
    "smtp://user:hush%@127.0.0.1",
    "smtp://user:hush@127.0.0.1?ignoreTLS=true",
  ])("SMTP_URL=%s", (SMTP_URL) => {
    expect(() => mailerOf({ ...local.vars, SMTP_URL })).toThrow(/^(?!.*hush).*SMTP_URL must be/);
  });

  test.for([undefined, "Assay", "Assay\r\nBcc: b@example.com <a@example.com>", "a@example.com, b@example.com"])(
    "MAIL_FROM=%j",
    (MAIL_FROM) => expect(() => mailerOf({ ...local.vars, MAIL_FROM })).toThrow(/MAIL_FROM must be/),
  );
});
