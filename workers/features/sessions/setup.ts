import type { TurnResult } from "../../../core/sessions/session.ts";
import { isRefusal } from "../../platform/http/problems.ts";
import type { Org } from "../../platform/org.ts";
import { sessionOf } from "./commands.ts";

/** The turn whose set-up is the latest. One that has yet to tell of its own gives way to the one before. */
export async function latestSetup(org: Org, id: string, from = "latest"): Promise<TurnResult | null> {
  const session = sessionOf(org, id);
  // A loop names its agent's session before that is opened and prompted.
  const turn = await session.result(from).catch((error: unknown) => {
    if (isRefusal(error)) return null;
    throw error;
  });
  return !turn || turn.setup || turn.failure || turn.number === 1 ? turn : session.result(String(turn.number - 1));
}
