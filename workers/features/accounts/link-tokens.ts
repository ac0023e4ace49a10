import { randomBytes } from "node:crypto";

/** Cloudflare keeps the request's URL with each line that is logged, but leaves out a run of 32 or more hex digits. */
export const newLinkToken = (): string => randomBytes(24).toString("hex");
