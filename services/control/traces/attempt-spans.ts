// The spans of a session, of its attempts, and of the waits before those.
import {
  CauseSchema,
  Next,
  NextSchema,
  Outcome,
  OutcomeSchema,
  type SessionEnd,
  type SessionStart,
} from "../../../gen/jaah/runtime/v1/event_pb.js";
import { derivedId, parseTraceparent } from "../../shared/traces/trace-context.js";
import type { State } from "../session/state.js";
import type { AttemptStart } from "./attempt-starts.js";
import { endSpan, type OpenSpans, type SessionFacts, type Step, timeOf } from "./open-spans.js";
import { attemptSpanId } from "./session-trace.js";
import { nameIn, shortName } from "./span.js";

const waitNames: Partial<Record<Next, string>> = {
  [Next.PARKED]: "wait parked",
  [Next.WAITING]: "wait released",
};

export function openSession(
  { createdAtMs = 0, settings }: Pick<State, "createdAtMs" | "settings">,
  { trace, agent }: SessionFacts,
): OpenSpans {
  const labels = Object.entries(settings.labels).map(([name, value]) => [`jaah.label.${name}`, value]);
  const attributes = {
    "gen_ai.agent.name": agent,
    "jaah.task.id": settings.taskId,
    "jaah.batch.id": settings.batch?.id,
    "jaah.started_by": settings.startedBy,
    ...Object.fromEntries(labels),
  };
  return {
    session: {
      id: trace.rootId,
      parentId: trace.parentId,
      name: "session",
      startMs: createdAtMs,
      attributes,
    },
    items: new Map(),
    attemptNumber: 0,
    turnCount: 0,
  };
}

export function openAttempt(
  { open, event, trace, ended }: Step,
  { startedAtMs, resume }: AttemptStart,
): void {
  const id = attemptSpanId(trace, event.attempt);
  const startMs = Math.min(startedAtMs ?? Infinity, timeOf(event));
  const { lastEnd } = open;
  // Nobody waits between a session's end and its resume.
  const dueMs = lastEnd?.next === Next.NONE ? resume?.atMs : (lastEnd?.atMs ?? open.session?.startMs);
  ended.push({
    id: derivedId(id, "wait"),
    parentId: trace.rootId,
    name: (lastEnd && waitNames[lastEnd.next]) ?? "wait queued",
    startMs: Math.min(dueMs ?? startMs, startMs),
    endMs: startMs,
    attributes: { "jaah.attempt": event.attempt },
  });
  open.attempt = {
    id,
    parentId: trace.rootId,
    name: "attempt",
    startMs,
    attributes: { "jaah.attempt": event.attempt },
    link: resume && parseTraceparent(resume.traceparent),
  };
  open.attemptNumber = event.attempt;
  open.turnCount = 0;
}

export function noteHandshake({ open }: Step, { model, accountSlug, resumed }: SessionStart): void {
  open.model = shortName(model);
  Object.assign(open.attempt?.attributes ?? {}, { "jaah.account": accountSlug, "jaah.resumed": resumed });
}

export function endAttempt(step: Step, { outcome, cause, next, message, verified }: SessionEnd): void {
  const { open, event, content } = step;
  const causeName = nameIn(CauseSchema, cause) ?? "_OTHER";
  // A host that is lost ends nothing. Only a request can outlive its attempt.
  for (const [itemId, span] of open.items) {
    if (next !== Next.NONE && "jaah.request.id" in span.attributes) continue;
    endSpan(step, span, { type: causeName });
    open.items.delete(itemId);
  }
  if (open.turn) endSpan(step, open.turn, { type: causeName });

  const hasFailed = outcome === Outcome.FAILED || outcome === Outcome.LIMITED;
  const error = hasFailed ? { type: causeName, message: content(message) } : undefined;
  const how = {
    "jaah.outcome": nameIn(OutcomeSchema, outcome),
    "jaah.cause": causeName,
    "jaah.verified": verified,
  };
  if (open.attempt) {
    Object.assign(open.attempt.attributes, how, { "jaah.next": nameIn(NextSchema, next) });
    endSpan(step, open.attempt, error);
  }
  if (open.session && next === Next.NONE) {
    Object.assign(open.session.attributes, how);
    endSpan(step, open.session, error);
    open.session = undefined;
  }
  open.attempt = undefined;
  open.turn = undefined;
  open.lastTurnSpanId = undefined;
  open.lastEnd = { atMs: timeOf(event), next };
}
