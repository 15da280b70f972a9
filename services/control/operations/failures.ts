import { Code, ConnectError } from "@connectrpc/connect";
import { reasonOf, refusal } from "../../shared/base/errors.js";
import { Damage, WriteFailure } from "../store/line-file.js";

/** A failure as a caller may be told of it. One that nobody foresaw goes only to the log. */
export function typedFailure(failure: unknown): ConnectError {
  if (failure instanceof ConnectError) return failure;
  if (failure instanceof Damage)
    return refusal("DATA_LOSS", `${failure.message}; restore it and restart the service`);
  if (failure instanceof WriteFailure) {
    return refusal("STORAGE_FAILED", `${failure.message}; make room and call again`);
  }
  return refusal("INTERNAL", "the service failed; its log has the cause");
}

/** What the log and the metrics call a failure: its reason, or else its code. */
export function resultOf(failure: unknown): string {
  const error = typedFailure(failure);
  return reasonOf(error) ?? Code[error.code];
}
