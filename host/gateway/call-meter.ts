import type { IncomingMessage } from "node:http";
import type { Clock } from "../../services/shared/base/clock.js";
import { limits } from "../../services/shared/base/limits.js";
import type { Redactor } from "../../services/shared/base/redaction.js";
import { failureOf } from "./call-failure.js";
import { type Ending, type Outcome, outcomeOfAnswer } from "./call-outcome.js";
import type { CallWatcher, ModelCall } from "./model-call.js";
import type { Dialect } from "./reading/dialect.js";
import { isKeepAlive } from "./reading/event-stream.js";
import { createReplyReader } from "./reading/reply-reader.js";
import { createRequestReader } from "./reading/request-reader.js";
import { createRequestTap } from "./request-tap.js";
import type { Headers } from "./rewrite.js";

export interface CallMeterOptions {
  clock: Clock;
  watcher: CallWatcher;
  redactor: Redactor;
  dialect: Dialect;
  path: string;
  request: IncomingMessage;
  onReported(): void;
}

/** Watches one model call, and reports it once. */
export interface CallMeter {
  onRequestChunk(chunk: Buffer): void;
  /** The whole request has gone out. */
  onSent(): void;
  onHead(status: number, headers: Headers): void;
  onText(text: string): void;
  /** The agent has left. What fails from now on has failed nobody. */
  onHangUp(): void;
  /** Enough of the reply has come to report the call. */
  isOver(): boolean;
  /** Resolves once the request has been read as far as it has come. */
  caughtUp(): Promise<void>;
  /** Only the first ending counts. */
  report(ending: Ending): "pass" | "withhold";
}

export function createCallMeter(options: CallMeterOptions): CallMeter {
  const { clock, watcher, redactor, dialect } = options;
  const turn = watcher.turn();
  const startedAtMs = clock.monotonicMs();
  const tap = createRequestTap(options.request, createRequestReader(dialect, options.path));
  const reader = createReplyReader(dialect);
  let head: { status: number; headers: Headers } | undefined;
  let errorText = "";
  let isSent = false;
  let hangUp: Pick<ModelCall, "failure" | "wasAbandoned"> | undefined;
  let verdict: "pass" | "withhold" | undefined;

  const isRefused = (): boolean => head !== undefined && head.status >= 300;

  function outcomeOf(ending: Ending): Outcome {
    const broken = typeof ending === "string" ? undefined : ending;
    if (head === undefined) {
      return ending === "abandoned" && isSent ? { usage: { tokens: {}, count: "cut" } } : { failure: broken };
    }
    if (!isRefused()) return outcomeOfAnswer(reader.reading(), ending, clock.now());
    if (head.status < 400 && broken !== undefined) return { failure: broken };
    const body = redactor.fragment(Buffer.from(errorText, "latin1").toString());
    return { failure: failureOf({ ...head, body }, clock.now()) };
  }

  return {
    onRequestChunk(chunk: Buffer): void {
      if (verdict !== undefined) return;
      watcher.onProgress();
      tap.push(chunk);
    },
    onSent(): void {
      isSent = true;
    },
    onHead(status: number, headers: Headers): void {
      watcher.onProgress();
      head = { status, headers };
    },
    onText(text: string): void {
      if (verdict !== undefined) return;
      if (!isKeepAlive(text)) watcher.onProgress();
      if (isRefused()) errorText += text.slice(0, limits.proxyErrorBytes - errorText.length);
      else reader.push(text);
    },
    onHangUp(): void {
      hangUp = { failure: outcomeOf("abandoned").failure, wasAbandoned: true };
      const isUnanswered = verdict === undefined && !isRefused() && reader.reading().answer !== "finished";
      if (isUnanswered) watcher.onGivenUp(redactor.deep(tap.reading()), turn);
    },
    isOver: () => reader.isOver() || errorText.length >= limits.proxyErrorBytes,
    caughtUp: tap.caughtUp,
    report(ending: Ending): "pass" | "withhold" {
      if (verdict !== undefined) return verdict;
      verdict = "pass";
      tap.close();
      const call = redactor.deep({ request: tap.reading(), ...outcomeOf(ending), ...hangUp });
      options.onReported();
      const durationMs = Math.round(clock.monotonicMs() - startedAtMs);
      if (watcher.onCall(call, turn, durationMs) === "withhold" && call.failure !== undefined)
        verdict = "withhold";
      return verdict;
    },
  };
}
