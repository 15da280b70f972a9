import { Code, ConnectError } from "@connectrpc/connect";
import { isRetryable } from "../../shared/base/retry.js";
import { createStore } from "../state/store.js";

/** `reconnecting` is for the service, and `gone` for `jaah web` itself. `locked` is for good: the token is unknown. */
export const connection = createStore<"online" | "reconnecting" | "gone" | "locked">("online");

export function noteSuccess(): void {
  if (connection.get() !== "locked") connection.set("online");
}

export function noteFailure(error: unknown): void {
  if (error instanceof ConnectError && error.code === Code.Unauthenticated) connection.set("locked");
  else if (isRetryable(error) && connection.get() !== "locked") {
    connection.set(isConsoleGone(error) ? "gone" : "reconnecting");
  }
}

/** That is how `fetch` fails when nothing answers. */
export function isConsoleGone(error: unknown): boolean {
  return error instanceof Error && error.cause instanceof TypeError;
}
