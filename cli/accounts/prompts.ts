import { createInterface } from "node:readline/promises";
import { badInput } from "../terminal/exit.ts";
import { readSecret } from "../terminal/secret.ts";

/** `otherwise` says what to do where there is no terminal to ask at. */
export async function askEmail(otherwise = "Give --email."): Promise<string> {
  if (!process.stdin.isTTY) throw badInput(otherwise);
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  try {
    return await lines.question("Email: ");
  } finally {
    lines.close();
  }
}

export async function askNewPassword(email: string): Promise<string> {
  const password = await readSecret(`Choose a password for ${email}`);
  if (process.stdin.isTTY && password !== (await readSecret("The same again"))) {
    throw badInput("The two passwords differ. Nothing was changed.");
  }
  return password;
}

/** The present password, and the new one. */
export async function askBothPasswords(email: string): Promise<[string, string]> {
  if (process.stdin.isTTY) return [await readSecret("Present password"), await askNewPassword(email)];
  const [present, next, ...rest] = (await readSecret("Passwords")).split("\n");
  if (present && next && rest.length === 0) return [present, next];
  throw badInput("Pipe in two lines: the present password, and the new one.");
}
