import type { Created } from "../../../gen/jaah/store/v1/records_pb.js";
import { derivedId, formatTraceparent, parseTraceparent } from "../../shared/traces/trace-context.js";
import type { State } from "../session/state.js";

/** Where a session's spans belong. All of it derives from the first record, so it never changes. */
export interface SessionTrace {
  traceId: string;
  /** The span `session`, from whose id those of all others derive. */
  rootId: string;
  /** The caller's span. */
  parentId?: string;
  tracestate: string;
}

type Identity = Pick<State, "sessionId" | "createdAtMs">;
type Origin = Pick<Created, "traceparent" | "tracestate" | "fingerprint">;

export function sessionTraceOf({ sessionId, createdAtMs }: Identity, created: Origin): SessionTrace {
  // An id can be used again after a removal, and on another node.
  const seed = `${sessionId} ${createdAtMs} ${created.fingerprint}`;
  const parent = parseTraceparent(created.traceparent);
  return {
    traceId: parent?.traceId ?? derivedId(seed, "trace", 32),
    rootId: derivedId(seed, "session"),
    parentId: parent?.spanId,
    tracestate: created.tracestate,
  };
}

export function attemptSpanId({ rootId }: SessionTrace, attempt: number): string {
  return derivedId(rootId, `attempt ${attempt}`);
}

/** What a host hands on to its agent. */
export function attemptTraceOf(
  state: Identity,
  created: Origin,
  { attempt, exported }: { attempt: number; exported: boolean },
): { traceparent: string; tracestate: string; exported: boolean } {
  const trace = sessionTraceOf(state, created);
  const own = formatTraceparent({ traceId: trace.traceId, spanId: attemptSpanId(trace, attempt) });
  return { traceparent: exported ? own : created.traceparent, tracestate: trace.tracestate, exported };
}
