import { crc32 } from "node:zlib";
import { expect } from "vitest";
import { Person } from "./people.ts";

export const GITHUB_APP = { GITHUB_CLIENT_ID: "app", GITHUB_CLIENT_SECRET: "hush" };

/** Before a code, it makes another GitHub user with the same address, who has not verified it. */
export const UNVERIFIED = "unverified:";

/** GitHub's three endpoints, as a Worker's `outbound`. A code, and the token that it buys, is the user's address. */
export async function gitHubSignIn(request: Request): Promise<Response> {
  const { host, pathname } = new URL(request.url);
  const form = new URLSearchParams(await request.text());
  const token = request.headers.get("authorization")?.replace("Bearer ", "") ?? "";
  const isOurs = form.get("client_id") === "app" && form.get("client_secret") === "hush";
  const replies: Record<string, unknown> = {
    "github.com/login/oauth/access_token": isOurs
      ? { access_token: form.get("code"), token_type: "bearer", scope: "read:user,user:email" }
      : { error: "incorrect_client_credentials" },
    "api.github.com/user": { id: crc32(token), login: "octo", name: null, email: null },
    "api.github.com/user/emails": [
      { email: token.replace(UNVERIFIED, ""), primary: true, verified: !token.startsWith(UNVERIFIED) },
    ],
  };
  const reply = replies[host + pathname];
  return Response.json(reply ?? {}, { status: reply ? 200 : 404 });
}

/** `returning` is the browser that comes back from GitHub, if not the one that went. */
export async function throughGitHub(url: string, code: string, returning?: Person) {
  const person = new Person(url);
  const start = new URL((await person.call("/auth/github", { json: { next: "/app/x" } })).body.url);
  expect([start.host, start.searchParams.get("client_id")]).toEqual(["github.com", "app"]);
  const query = new URLSearchParams({ code, state: start.searchParams.get("state")! });
  const back = await (returning ?? person).call(`${url}/api/auth/callback/github?${query.toString()}`);
  return { to: back.headers.get("location")!, account: (await (returning ?? person).call("/account")).body };
}
