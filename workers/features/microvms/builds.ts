// Which microVM builds an image, so that the others need not. A claim lasts only as long as its microVM.
import type { Machine } from "./store.ts";

type BuildClaim = NonNullable<Machine["builds"]>[string];

/** The org's other microVMs that have this claim on the image. No org waits for another, or takes its word. */
export function othersWith(claim: BuildClaim, image: string, own: Machine, machines: Machine[]): Machine[] {
  return machines.filter(
    (each) => each.org === own.org && each.name !== own.name && mayStore(each) && each.builds?.[image] === claim,
  );
}

/** A microVM is sealed before anything of an agent's runs in it, and is not believed afterwards. */
export function mayStore({ state, isSealed }: Machine): boolean {
  return state !== "stopping" && !isSealed;
}

export function claimOf(image: string, own: Machine, machines: Machine[]): "build" | "wait" {
  const isTaken = own.builds?.[image] !== "build" && othersWith("build", image, own, machines).length > 0;
  return isTaken ? "wait" : "build";
}
