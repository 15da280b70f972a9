// W3C Trace Context, and the ids that the service and a host must agree on.
import { createHash } from "node:crypto";
import { limits } from "../base/limits.js";

/** The two values of W3C's headers. Both are empty if there is no context. */
export interface TraceContext {
  traceparent: string;
  tracestate: string;
}

export interface SpanRef {
  traceId: string;
  spanId: string;
}

const traceparentForm = /^([\da-f]{2})-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})(-.*)?$/;

/** Undefined if it is malformed. Of a later version it reads the fields that version 00 has. */
export function parseTraceparent(text: string): (SpanRef & { flags: string }) | undefined {
  const [, version, traceId = "", spanId = "", flags = "", rest] = traceparentForm.exec(text.trim()) ?? [];
  if (version === undefined || version === "ff" || (version === "00" && rest !== undefined)) return undefined;
  return /^0+$/.test(traceId) || /^0+$/.test(spanId) ? undefined : { traceId, spanId, flags };
}

export function formatTraceparent({ traceId, spanId }: SpanRef, flags = "01"): string {
  return `00-${traceId}-${spanId}-${flags}`;
}

/** What is kept of a caller's context. As W3C asks, a malformed parent is ignored, and its state with it. */
export function soundContext({ traceparent = "", tracestate = "" }: Partial<TraceContext>): TraceContext {
  const parent = parseTraceparent(traceparent);
  if (parent === undefined) return { traceparent: "", tracestate: "" };
  const isStateSound = tracestate.length <= limits.tracestateLength && /^[\t -~]*$/.test(tracestate);
  return {
    traceparent: formatTraceparent(parent, parent.flags),
    tracestate: isStateSound ? tracestate.trim() : "",
  };
}

/** An id in hex that is the same whenever, and by whichever program, it is made from these two. */
export function derivedId(from: string, name: string, length: 16 | 32 = 16): string {
  return createHash("sha256").update(`${from}\n${name}`).digest("hex").slice(0, length);
}

/** An attempt's turns count from 1. */
export function turnSpanId(attemptSpanId: string, turn: number): string {
  return derivedId(attemptSpanId, `turn ${turn}`);
}
