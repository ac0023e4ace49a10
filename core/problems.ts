import { z } from "zod";

/** The closed list of errors, for the API and the command line alike. */
export const PROBLEMS = {
  invalid_request: { status: 400, title: "The request is not valid" },
  unauthorized: { status: 401, title: "A valid API key is needed" },
  forbidden: { status: 403, title: "This key may not do that" },
  not_found: { status: 404, title: "Not found" },
  idempotency_conflict: { status: 409, title: "This key was used with other content" },
  not_finished: { status: 409, title: "The evaluation has not finished" },
  stale_attempt: { status: 409, title: "The attempt no longer holds its lease" },
  conflict: { status: 409, title: "That does not fit what is already there" },
  gone: { status: 410, title: "It has ended" },
  too_large: { status: 413, title: "The input is past a limit" },
  invalid_task: { status: 422, title: "The task is not valid" },
  unsupported_task: { status: 422, title: "The task cannot run here" },
  unknown_task: { status: 422, title: "No such task" },
  regrade_mismatch: { status: 422, title: "More than the grader changed" },
  blob_missing: { status: 422, title: "A blob has not been uploaded" },
  digest_mismatch: { status: 422, title: "The bytes do not match their digest" },
  invalid_result: { status: 422, title: "The result is refused" },
  unknown_model: { status: 422, title: "No such model" },
  unknown_repository: { status: 422, title: "No such repository" },
  rate_limited: { status: 429, title: "Too many requests" },
  quota_exceeded: { status: 429, title: "The org is at its quota" },
  internal: { status: 500, title: "Assay failed" },
  unavailable: { status: 503, title: "Something that Assay needs is not available" },
  interrupted: { status: 503, title: "A signal ended the command" },
} as const;

export type ProblemCode = keyof typeof PROBLEMS;

/** RFC 9457. It is marked pure so that a bundle which only throws problems need not load Zod. */
export const ProblemDocument = /* @__PURE__ */ (() =>
  z
    .object({
      type: z.string(),
      title: z.string(),
      status: z.int(),
      code: z.enum(Object.keys(PROBLEMS) as [ProblemCode, ...ProblemCode[]]),
      detail: z.string(),
      fields: z.array(z.string()).optional(),
      retry_after_sec: z.int().optional().describe("Also sent as the header `Retry-After`."),
      request_id: z.string().optional().describe("Finds this request in the server's log."),
    })
    .meta({ id: "Problem" }))();
export type ProblemDocument = z.infer<typeof ProblemDocument>;

/** The detail by which a client knows that it should wait for room. */
export const SERVER_DISK_FULL = "The server's disk is full. Free some space.";

export class Problem extends Error {
  readonly code: ProblemCode;
  readonly fields: string[] | undefined;
  readonly retryAfterSec: number | undefined;

  /** `detail` names the cause and says what to do next. */
  constructor(code: ProblemCode, detail: string, fields?: string[], retryAfterSec?: number) {
    super(detail);
    this.name = "Problem";
    this.code = code;
    this.fields = fields;
    this.retryAfterSec = retryAfterSec;
  }

  static from(document: ProblemDocument): Problem {
    return new Problem(document.code, document.detail, document.fields, document.retry_after_sec);
  }

  toDocument(): ProblemDocument {
    const { code, message: detail, fields, retryAfterSec: retry_after_sec } = this;
    const extra = { ...(fields && { fields }), ...(retry_after_sec !== undefined && { retry_after_sec }) };
    return { type: `urn:assay:problem:${code}`, ...PROBLEMS[code], code, detail, ...extra };
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
