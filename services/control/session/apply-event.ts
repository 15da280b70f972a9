import {
  Cause,
  ErrorClass,
  type Event,
  EventStatus,
  type Failure,
  Next,
  type SessionEnd,
  type SessionStart,
  TurnOrigin,
  type TurnStart,
} from "../../../gen/jaah/runtime/v1/event_pb.js";
import { IntentOutcome } from "../../../gen/jaah/runtime/v1/intent_pb.js";
import { limits } from "../../shared/base/limits.js";
import { findOption } from "../../shared/events/find-option.js";
import { isWarning } from "../../shared/events/warnings.js";
import { isWork } from "../../shared/events/work.js";
import { titleOf } from "../../shared/listing/session-list.js";
import { withOutcome } from "./apply-intents.js";
import { withRequest } from "./apply-requests.js";
import { withUsage } from "./apply-usage.js";
import { withNewWork, withoutRound, withPassedCheck, withSaved, withUnsavedChange } from "./apply-work.js";
import type { Span } from "./facts.js";
import { withHostAnswer, withNetwork } from "./network.js";
import type { Attempt, State } from "./state.js";
import { msOf, shortened } from "./stored-values.js";

type InAttempt = State & { readonly attempt: Attempt };

export function applyEvent(state: State, event: Event, span: Span): State {
  const seq = Number(event.seq);
  if (seq !== state.lastSeq + 1) throw new Error(`expected seq ${state.lastSeq + 1}`);
  if (state.attempt?.start.number !== event.attempt)
    throw new Error(`attempt ${event.attempt} is not the latest`);
  const counted = {
    ...state,
    lastSeq: seq,
    eventsBytes: span.offset + span.bytes,
    updatedAtMs: msOf(event.ts),
    attempt: event.batchId === undefined ? state.attempt : inBatch(state.attempt, Number(event.batchId), seq),
  };
  const answered = answersPrompt(counted, event) ? withAnsweredPrompt(counted) : counted;
  return withData(withWork(answered, event), event, span);
}

function withData(state: InAttempt, event: Event, span: Span): State {
  const { data } = event;
  const completed = event.status === EventStatus.COMPLETED;
  switch (data.case) {
    case "sessionStart":
      return withHandshake(withModel(state, data.value.model, span), data.value, event.nativeSessionRef);
    case "agentControls":
      return withModel(state, findOption(data.value.options, "model")?.value ?? state.model, span);
    case "turnStart":
      return withTurnStart(withNewWork(state), data.value, span);
    case "userMessage":
      return withOutcome({ ...state, steeredSinceTask: true }, data.value.intentId, IntentOutcome.INJECTED);
    case "assistantMessage": {
      const startsMessage = completed && !event.subagentId && data.value.text && !data.value.continued;
      return startsMessage ? { ...state, finalMessageSeq: state.lastSeq } : state;
    }
    case "commandExecution":
    case "fileChange":
    case "toolCall":
      return completed && state.limitStreak.length > 0 ? { ...state, limitStreak: [] } : state;
    case "userInputRequest":
      return withRequest(withHostAnswer(state, data.value), data.value, msOf(event.ts), span);
    case "network":
      return withNetwork(state, data.value);
    case "usage":
      return withUsage(state, data.value, msOf(event.ts));
    case "error":
      return { ...state, attempt: withFailure(state.attempt, data.value, msOf(event.ts)) };
    case "check":
      return completed ? withPassedCheck(state, data.value) : state;
    case "turnEnd": {
      const resting = withUnsavedChange({ ...state, waitingSince: { storedAtMs: msOf(event.ts) } });
      return completed ? withCompletedTurn(resting) : withBrokenTurn(resting, data.value.stopReason);
    }
    case "sessionEnd": {
      const saved = data.value.worktree ? withSaved(state, data.value.worktree) : state;
      return withEnd(withoutRound(saved), data.value, msOf(event.ts), span);
    }
    default:
      return state;
  }
}

function inBatch(attempt: Attempt, id: number, seq: number): Attempt {
  const earlier = attempt.batch?.id === id ? attempt.batch : { firstSeq: seq, count: 0 };
  return { ...attempt, batch: { id, firstSeq: earlier.firstSeq, lastSeq: seq, count: earlier.count + 1 } };
}

/** Reasoning is no sign of the model, since agents report their retries as thoughts. */
const modelsWork: ReadonlySet<unknown> = new Set([
  "assistantMessage",
  "commandExecution",
  "fileChange",
  "toolCall",
]);

/** Whether an event shows that the waiting prompt has come to more than an error. */
function answersPrompt({ attempt, unansweredPromptOffset }: InAttempt, { data, status }: Event): boolean {
  if (unansweredPromptOffset === undefined || attempt.turn === undefined) return false;
  if (modelsWork.has(data.case)) return true;
  const refused = status !== EventStatus.COMPLETED && (attempt.limit ?? attempt.turn.failure) !== undefined;
  return (data.case === "turnEnd" || data.case === "sessionEnd") && !refused;
}

function withAnsweredPrompt(state: InAttempt): InAttempt {
  return { ...state, unansweredPromptOffset: undefined, answered: true };
}

function withWork(state: InAttempt, event: Event): InAttempt {
  if (state.attempt.worked || !isWork(event)) return state;
  return { ...state, attempt: { ...state.attempt, worked: true } };
}

function withModel(state: InAttempt, model: string | undefined, { offset }: Span): InAttempt {
  return { ...state, model: model?.slice(0, limits.labelBytes).toWellFormed(), optionsOffset: offset };
}

function withHandshake(state: InAttempt, start: SessionStart, nativeSessionRef: string | undefined): State {
  const can = start.capabilities;
  return {
    ...state,
    attempt: { ...state.attempt, ready: true },
    nativeSessionRef,
    capabilities: can && {
      resume: can.resume,
      steer: can.steer,
      userInput: can.userInput,
      images: can.images,
      subagents: can.subagents,
      usage: can.usage,
    },
  };
}

function withTurnStart(state: InAttempt, { origin, prompt, intentId }: TurnStart, { offset }: Span): State {
  const started: State = {
    ...state,
    attempt: { ...state.attempt, turn: { state: "open" }, error: undefined, followsRelease: undefined },
    begun: true,
    unansweredPromptOffset: offset,
    steeredSinceTask: state.steeredSinceTask || origin === TurnOrigin.STEER,
    title: state.title ?? titleOf(prompt),
  };
  return withOutcome(started, intentId, IntentOutcome.PROMPTED);
}

function withFailure(before: Attempt, failure: Failure, atMs: number): Attempt {
  if (isWarning(failure.reason)) return before;
  const attempt = { ...before, error: { class: failure.class, reason: shortened(failure.reason) } };
  const message = shortened(failure.message);
  const turn = attempt.turn?.state === "open" ? { ...attempt.turn, failure: message } : attempt.turn;
  if (failure.class !== ErrorClass.USAGE_LIMIT) return { ...attempt, turn };
  // The reset is a time in the calendar. One that had passed when the vendor named it is of no use.
  const resetsAtMs = msOf(failure.resetsAt);
  return { ...attempt, turn, limit: { resetsAtMs: resetsAtMs > atMs ? resetsAtMs : undefined, message } };
}

function withCompletedTurn(state: InAttempt): State {
  const attempt: Attempt = { ...state.attempt, turn: { state: "completed" }, error: undefined };
  return { ...state, attempt, limitStreak: [] };
}

function withBrokenTurn(state: InAttempt, stopReason: string | undefined): State {
  const how = stopReason === "cancelled" ? "cancelled" : "failed";
  return { ...state, attempt: { ...state.attempt, turn: { ...state.attempt.turn, state: how } } };
}

function withEnd(
  state: InAttempt,
  { outcome, cause, message, next }: SessionEnd,
  atMs: number,
  span: Span,
): State {
  const { attempt } = state;
  const end = {
    outcome,
    cause,
    message: message && shortened(message),
    next,
    atMs,
    eventOffset: span.offset,
  };
  const streak = attempt.limit ? [...state.limitStreak, attempt.start.accountSlug ?? ""] : state.limitStreak;
  const isRetried = next === Next.PARKED && cause !== Cause.USAGE_LIMIT;
  return {
    ...state,
    attempt: { ...attempt, end },
    limitStreak: cause === Cause.USAGE_LIMIT ? streak : [],
    refusedHosts: next === Next.NONE ? undefined : state.refusedHosts,
    retriesUsed: state.retriesUsed + (isRetried ? 1 : 0),
  };
}
