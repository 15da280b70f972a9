import { sleep, systemClock } from "../../shared/base/clock.js";
import { limits } from "../../shared/base/limits.js";
import { backoffMs, isRetryable, withRetry } from "../../shared/base/retry.js";
import { connection, noteFailure } from "./connection.js";

export interface RepeatOptions {
  signal: AbortSignal;
  /** The pause after a round that went well. */
  everyMs?: number;
  /** Hears of each failure that is more than a service that is away. The rounds go on. */
  onError?: (error: unknown) => void;
}

/** Runs rounds of a poll or a stream, one at a time, until `signal` aborts. */
export async function repeat(
  round: () => Promise<void>,
  { signal, everyMs = limits.consolePollMs, onError }: RepeatOptions,
): Promise<void> {
  let failures = 0;
  while (!signal.aborted && connection.get() !== "locked") {
    let pauseMs = everyMs;
    try {
      await round();
      failures = 0;
    } catch (error) {
      if (signal.aborted) return;
      noteFailure(error);
      if (isRetryable(error)) pauseMs = backoffMs(++failures, limits.consolePollMs);
      else onError?.(error);
    }
    await sleep(systemClock, pauseMs, signal);
  }
}

/** Repeats an idempotent call while the service is away. */
export async function retrying<T>(call: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  return withRetry(call, { clock: systemClock, signal, onRetry: noteFailure });
}
