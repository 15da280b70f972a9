import type { AttemptTrace } from "../../gen/jaah/runtime/v1/runtime_service_pb.js";
import {
  formatTraceparent,
  parseTraceparent,
  turnSpanId,
} from "../../services/shared/traces/trace-context.js";

/**
 * The keys that ACP reserves in `_meta` for W3C's trace context. The parent is the span of the turn, if one is given,
 * or else of the attempt. Where nothing is exported those spans do not exist, so it is the caller's own.
 */
export function traceMeta(
  trace: AttemptTrace | undefined,
  turn?: number,
): Record<string, string> | undefined {
  const given = trace && parseTraceparent(trace.traceparent);
  if (!given) return undefined;
  const spanId = trace.exported && turn !== undefined ? turnSpanId(given.spanId, turn) : given.spanId;
  const traceparent = formatTraceparent({ ...given, spanId }, given.flags);
  return trace.tracestate === "" ? { traceparent } : { traceparent, tracestate: trace.tracestate };
}
