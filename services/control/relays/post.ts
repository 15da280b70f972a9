import type { Clock } from "../../shared/base/clock.js";
import { messageOf } from "../../shared/base/errors.js";
import { Undelivered } from "./relay.js";

export interface Post {
  url: string;
  headers: Record<string, string>;
  /** JSON. */
  body: string;
  timeoutMs: number;
}

export interface Posted {
  ok: boolean;
  status: number;
  /** The pause that the receiver asks for, or 0. */
  retryAfterMs: number;
}

/** One POST. It follows no redirect, which would take its credentials elsewhere, and reads no body. */
export async function postJson(
  clock: Clock,
  { url, headers, body, timeoutMs }: Post,
  stop: AbortSignal,
): Promise<Posted> {
  const call = new AbortController();
  const abort = (): void => call.abort(new Error("no answer in time"));
  const cancelDeadline = clock.after(timeoutMs, abort);
  stop.addEventListener("abort", abort);
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body,
      redirect: "manual",
      signal: call.signal,
    });
    await response.body?.cancel();
    const { ok, status } = response;
    return { ok, status, retryAfterMs: retryAfter(response.headers.get("retry-after"), clock.now()) };
  } catch (error) {
    throw new Undelivered(causeOf((error as Error).cause ?? error));
  } finally {
    cancelDeadline();
    stop.removeEventListener("abort", abort);
  }
}

/** A name with several addresses fails with one error for each, and no message of its own. */
export function causeOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}

/** The header is a number of seconds or a date. */
function retryAfter(header: string | null, nowMs: number): number {
  if (header === null) return 0;
  return (/^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - nowMs) || 0;
}
