import { Code, ConnectError } from "@connectrpc/connect";
import { ErrorInfoSchema } from "../../../gen/google/rpc/error_details_pb.js";

/** Each stable reason, with the code that it travels under. */
export const reasonCodes = {
  INVALID_REQUEST: Code.InvalidArgument,
  LAUNCH_INVALID: Code.InvalidArgument,
  KEY_IN_LAUNCH: Code.InvalidArgument,
  KEY_IN_MESSAGE: Code.InvalidArgument,
  ANSWER_INVALID: Code.InvalidArgument,
  RESULT_INVALID: Code.InvalidArgument,
  NOT_RUN_HOST: Code.PermissionDenied,
  NOT_RUN_AGENT: Code.PermissionDenied,
  NOT_OPERATOR: Code.PermissionDenied,
  SESSION_NOT_FOUND: Code.NotFound,
  REQUEST_NOT_FOUND: Code.NotFound,
  INTENT_NOT_FOUND: Code.NotFound,
  ACCOUNT_NOT_FOUND: Code.NotFound,
  SERVICE_NOT_FOUND: Code.NotFound,
  SESSION_EXISTS: Code.AlreadyExists,
  RESUME_EXISTS: Code.AlreadyExists,
  INTENT_EXISTS: Code.AlreadyExists,
  REQUEST_EXISTS: Code.AlreadyExists,
  SESSION_ENDED: Code.FailedPrecondition,
  SESSION_ENDING: Code.FailedPrecondition,
  SESSION_LIVE: Code.FailedPrecondition,
  RESUME_UNSUPPORTED: Code.FailedPrecondition,
  REQUEST_RESOLVED: Code.FailedPrecondition,
  TASK_SETTLED: Code.FailedPrecondition,
  BATCH_OUT_OF_ORDER: Code.FailedPrecondition,
  KEY_SPENT: Code.FailedPrecondition,
  KEY_NOT_NEEDED: Code.FailedPrecondition,
  KEY_UNAVAILABLE: Code.FailedPrecondition,
  NO_WORKTREE: Code.FailedPrecondition,
  RESULT_CHANGED: Code.FailedPrecondition,
  RESULT_UNAVAILABLE: Code.FailedPrecondition,
  COMMIT_UNKNOWN: Code.FailedPrecondition,
  SANDBOX_UNAVAILABLE: Code.FailedPrecondition,
  SANDBOX_REQUIRED: Code.FailedPrecondition,
  CGROUP_UNAVAILABLE: Code.FailedPrecondition,
  CURSOR_AHEAD: Code.OutOfRange,
  LIMIT_EXCEEDED: Code.ResourceExhausted,
  STREAM_REPLACED: Code.Aborted,
  BUSY: Code.Unavailable,
  QUEUED: Code.Unavailable,
  SHUTTING_DOWN: Code.Unavailable,
  STORAGE_FAILED: Code.Unavailable,
  FLEET_DENIED: Code.PermissionDenied,
  NODE_UNREACHABLE: Code.Unavailable,
  SESSION_UNCLAIMED: Code.FailedPrecondition,
  EVENTS_EXPIRED: Code.OutOfRange,
  DATA_LOSS: Code.DataLoss,
  INTERNAL: Code.Internal,
} as const;

export type Reason = keyof typeof reasonCodes;

const domain = "jaah.ai";

/** An error as the API gives it. The message says what to do; clients look only at the reason. */
export function refusal(reason: Reason, message: string): ConnectError {
  return new ConnectError(message, reasonCodes[reason], undefined, [
    { desc: ErrorInfoSchema, value: { reason, domain } },
  ]);
}

/** The stable reason of an error from the service. A failure of the transport has none. */
export function reasonOf(error: unknown): Reason | undefined {
  if (!(error instanceof ConnectError)) return undefined;
  return error.findDetails(ErrorInfoSchema).find((info) => info.domain === domain)?.reason as
    | Reason
    | undefined;
}

/** What went wrong, without a code or a stack. */
export function messageOf(error: unknown): string {
  if (error instanceof ConnectError) return error.rawMessage;
  return error instanceof Error ? error.message : String(error);
}

/** The errno name of a failed system call, also where a ConnectError wraps it. */
export function errnoOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  return "code" in error && typeof error.code === "string" && !error.code.startsWith("ERR_")
    ? error.code
    : errnoOf(error.cause);
}
