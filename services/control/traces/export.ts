import type { MessageInitShape } from "@bufbuild/protobuf";
import type { TraceStatusSchema } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { sleep } from "../../shared/base/clock.js";
import { limits } from "../../shared/base/limits.js";
import { type Relay, type RelayOptions, startRelay } from "../relays/relay.js";
import { openCollector } from "./collector.js";
import { firstTurnedOn } from "./first-turned-on.js";
import { shownUrl, type Tracing } from "./settings.js";
import { cutContent, noContent } from "./span.js";
import { createSpanReader } from "./span-reader.js";

export interface TraceExport {
  /** Unset if the variables cannot be used. */
  relay?: Relay;
  /** Gives the last spans a moment before the service stops: in a CI job no other service follows. */
  flush?(): Promise<void>;
  status(): MessageInitShape<typeof TraceStatusSchema>;
}

const flushPollMs = 20;

type ExportOptions = Pick<RelayOptions, "sessions" | "history" | "clock" | "log">;

/** Sends every session's spans to a collector, each as soon as the event that ends it is stored. */
export async function startTraceExport(
  options: ExportOptions,
  tracing: Exclude<Tracing, { is: "off" }>,
): Promise<TraceExport> {
  const { sessions, clock, log } = options;
  if (tracing.is === "unusable") {
    log.error({ cause: tracing.error }, "traces are not exported");
    return { status: () => ({ error: tracing.error }) };
  }
  const { url, captureContent } = tracing.settings;
  const collector = await openCollector(options, tracing.settings);
  const readSpans = createSpanReader(sessions, captureContent ? cutContent : noContent);
  const { sinceMs, store } = await firstTurnedOn(options);

  async function deliver(sessionId: string, lines: string[], stop: AbortSignal): Promise<number> {
    await store();
    const { trace, spans, lineCount, acknowledge } = await readSpans(sessionId, lines, stop);
    if (spans.length > 0) await collector.send(trace, spans);
    acknowledge();
    return lineCount;
  }

  const unsentReason = "not all of its spans have been exported";
  const relay = startRelay({ ...options, name: "traces", sinceMs, unsentReason, deliver });
  return {
    relay,
    async flush(): Promise<void> {
      const deadlineMs = clock.monotonicMs() + limits.traceFlushMs;
      while (relay.isSending() && clock.monotonicMs() < deadlineMs) await sleep(clock, flushPollMs);
    },
    status() {
      const { lagEvents, stalled } = relay.status();
      return {
        url: shownUrl(url),
        captureContent,
        lagEvents: BigInt(lagEvents),
        stalled: stalled.slice(0, limits.pageSize),
        rejectedSpans: BigInt(collector.rejectedSpans()),
      };
    },
  };
}
