import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { Event, Next } from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { SessionTrace } from "./session-trace.js";
import type { Content, Span } from "./span.js";

/** What a session's events so far leave open. It is plain data, and does not grow with the log. */
export interface OpenSpans {
  /** Until the session first ends. The attempts of a resume are children of a span that has gone out. */
  session?: Span;
  attempt?: Span;
  turn?: Span;
  /** By item id, oldest first. */
  items: Map<string, Span>;

  attemptNumber: number;
  turnCount: number;
  /** An item that starts after its turn has ended still belongs to it. */
  lastTurnSpanId?: string;
  model?: string;
  /** The latest error of the turn. */
  failure?: Span["error"];
  /** How the previous attempt ended. */
  lastEnd?: { atMs: number; next: Next };
}

/** What stays the same for all of a session's events. */
export interface SessionFacts {
  trace: SessionTrace;
  agent: string;
  content: Content;
}

/** One event being applied. The spans that it ends go into `ended`. */
export interface Step extends SessionFacts {
  open: OpenSpans;
  event: Event;
  ended: Span[];
}

export function timeOf({ ts }: Event): number {
  return ts ? timestampMs(ts) : 0;
}

export function endSpan({ event, ended }: Step, span: Span, error?: Span["error"]): void {
  // The clock may have been set back, and a host in a guest has its own.
  ended.push({ ...span, endMs: Math.max(span.startMs, timeOf(event)), error });
}

/** The span of the subagent that an event comes from, while that is at work. */
export function subagentSpan({ open, event }: Step): Span | undefined {
  if (event.subagentId === undefined) return undefined;
  return [...open.items.values()].find(
    ({ attributes }) => attributes["jaah.subagent.id"] === event.subagentId,
  );
}

export function parentIdOf(step: Step): string {
  const { open, event, trace } = step;
  const outer = open.attempt?.id ?? trace.rootId;
  if (event.data.case === "check") return outer;
  return subagentSpan(step)?.id ?? open.lastTurnSpanId ?? outer;
}
