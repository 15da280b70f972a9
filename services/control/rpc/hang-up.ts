import { Code, ConnectError } from "@connectrpc/connect";
import { reasonOf } from "../../shared/base/errors.js";

/**
 * Why a call's signal has aborted. The transport reports a reset stream as Internal and a closed socket as any
 * error, and neither is a fault of the service.
 */
export function hangUpOf({ reason }: AbortSignal): ConnectError {
  const isTimeout = reason instanceof ConnectError && reason.code === Code.DeadlineExceeded;
  if (isTimeout || reasonOf(reason) !== undefined) return reason;
  return new ConnectError("the caller has left", Code.Canceled);
}

/** Whether work failed only because this signal aborted it. */
export function isCausedBy(signal: AbortSignal, failure: unknown): boolean {
  if (!signal.aborted) return false;
  if (failure === signal.reason) return true;
  return failure instanceof Error && (failure.name === "AbortError" || isCausedBy(signal, failure.cause));
}
