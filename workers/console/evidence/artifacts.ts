import { parseTrialId, type SignedTrial, type Trial } from "../../../core/evaluations/evaluation.ts";
import { formatBytes } from "../../../core/limits.ts";
import { Problem } from "../../../core/problems.ts";
import type { Artifact } from "../../../core/signing/statements.ts";
import { TRANSCRIPT_LIMITS } from "../../../core/transcripts/limits.ts";
import { baseName } from "../../../core/transcripts/transcript.ts";
import { getTrial, openArtifact } from "../../features/evaluations/trials.ts";
import type { Org } from "../../platform/org.ts";

/** `step` is the prefix of a multi-step task's artifact, in words, or "". */
export type Shown = { name: string; step: string } & ({ text: string } | { missing: string });

export function evaluationOf(trialId: string): string {
  const ref = parseTrialId(trialId);
  if (!ref) throw new Problem("not_found", `There is no trial ${trialId}.`);
  return ref.evaluationId;
}

export function readTrial(org: Org, id: string): Promise<SignedTrial> {
  return getTrial(org, evaluationOf(id), id);
}

/** The step of a multi-step task that an artifact belongs to, from 1. */
export function stepOf(name: string): number | null {
  return Number(/^step-(\d+)\./.exec(name)?.[1]) || null;
}

/** In the order of the task's steps. An agent's trajectory comes before the files that continue it. */
export function artifactsOf({ artifacts }: Trial, isWanted: (name: string) => boolean): Artifact[] {
  const stemOf = ({ name }: Artifact) => name.replace(/\.\w+$/, "");
  return artifacts
    .filter(({ name }) => isWanted(name))
    .toSorted((a, b) => stemOf(a).localeCompare(stemOf(b), "en", { numeric: true }));
}

/** There is room for whatever a search reads, so that every hit opens. */
export async function readText(
  org: Org,
  trial: Trial,
  { name, size }: Artifact,
  room: number = TRANSCRIPT_LIMITS.trialBytes,
): Promise<Shown> {
  const which = { name, step: stepOf(name) === null ? "" : `, step ${stepOf(name)}` };
  if (size > room)
    return { ...which, missing: `${name} is ${formatBytes(size)}, too large to show. Download it from Artifacts.` };
  try {
    const { body } = await openArtifact(org, evaluationOf(trial.id), trial.id, name);
    return { ...which, text: await new Response(body).text() };
  } catch (error) {
    if (error instanceof Problem && (error.code === "gone" || error.code === "not_found"))
      return { ...which, missing: error.message };
    throw error;
  }
}

/** The artifact of this name from each step. */
export function readTexts(org: Org, trial: Trial, wanted: string): Promise<Shown[]> {
  let room: number = TRANSCRIPT_LIMITS.trialBytes;
  return Promise.all(
    artifactsOf(trial, (name) => baseName(name) === wanted).map((artifact) => {
      const shown = readText(org, trial, artifact, room);
      if (artifact.size <= room) room -= artifact.size;
      return shown;
    }),
  );
}

export function pathOfLine(trialId: string, file: string, line: number): string {
  return `/trials/${trialId}?tab=log&file=${encodeURIComponent(file.toWellFormed())}&line=${line}#line-${line}`;
}
