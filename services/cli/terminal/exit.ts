import { CommanderError } from "commander";
import { Cause, Outcome } from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { messageOf, type Reason, reasonOf } from "../../shared/base/errors.js";
import { note, OutputClosed } from "./output.js";

export const exitCodes = {
  ok: 0,
  failed: 1,
  usage: 2,
  timeout: 3,
  notFound: 4,
  question: 5,
  limited: 75,
  cancelled: 130,
} as const;

/** The command line, or a file that it names, cannot be used. */
export class UsageError extends Error {}

/** For `catch`: any failure of the work is the caller's to fix. */
export function asUsageError(error: unknown): never {
  throw new UsageError(messageOf(error), { cause: error });
}

export function exitCodeOf({
  outcome,
  cause,
  attempt,
}: Pick<Session, "outcome" | "cause" | "attempt">): number {
  // In a fleet, a launch that had to wait is refused only after it has become a session.
  if (cause === Cause.LAUNCH_ERROR && attempt === 0) return exitCodes.usage;
  if (cause === Cause.TIMEOUT) return exitCodes.timeout;
  if (outcome === Outcome.SETTLED) return exitCodes.ok;
  if (outcome === Outcome.LIMITED) return exitCodes.limited;
  return outcome === Outcome.CANCELLED ? exitCodes.cancelled : exitCodes.failed;
}

const refusalCodes: Partial<Record<Reason, number>> = {
  INVALID_REQUEST: exitCodes.usage,
  LAUNCH_INVALID: exitCodes.usage,
  CGROUP_UNAVAILABLE: exitCodes.usage,
  KEY_IN_LAUNCH: exitCodes.usage,
  KEY_IN_MESSAGE: exitCodes.usage,
  ANSWER_INVALID: exitCodes.usage,
  ACCOUNT_NOT_FOUND: exitCodes.usage,
  SESSION_EXISTS: exitCodes.usage,
  SESSION_LIVE: exitCodes.usage,
  RESUME_UNSUPPORTED: exitCodes.usage,
  CURSOR_AHEAD: exitCodes.usage,
  LIMIT_EXCEEDED: exitCodes.usage,
  SESSION_NOT_FOUND: exitCodes.notFound,
  REQUEST_NOT_FOUND: exitCodes.notFound,
};

/** Says what went wrong, without a stack, and gives the exit code. */
export function reportFailure(error: unknown): number {
  if (error instanceof OutputClosed) return exitCodes.ok;
  if (error instanceof CommanderError) return error.exitCode === 0 ? exitCodes.ok : exitCodes.usage;
  const reason = reasonOf(error);
  if (reason === undefined) {
    note(`jaah: ${messageOf(error)}`);
    return error instanceof UsageError ? exitCodes.usage : exitCodes.failed;
  }
  note(`jaah: ${messageOf(error)} [${reason}]`);
  if (reason === "STORAGE_FAILED" || reason === "DATA_LOSS") note("Check the node with: jaah doctor");
  return refusalCodes[reason] ?? exitCodes.failed;
}
