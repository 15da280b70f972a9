import { Cause, Next } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { IntentOutcome, IntentOutcomeSchema, IntentType } from "../../../gen/jaah/runtime/v1/intent_pb.js";
import { RequestOrigin } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { TaskState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { requestIdOf } from "../../shared/base/ids.js";
import type { Attempt, OpenRequest, ResolvedRequest, State } from "./state.js";

export type Phase = "queued" | "live" | "parked" | "released" | "ended";

export function phaseOf(state: State): Phase {
  const { attempt } = state;
  if (attempt === undefined || isResumed(state, attempt.start.number + 1)) return "queued";
  if (attempt.end === undefined) return "live";
  if (attempt.end.next === Next.ATTEMPT) return "queued";
  if (attempt.end.next === Next.WAITING) return isWoken(state) ? "queued" : "released";
  return attempt.end.next === Next.PARKED ? "parked" : "ended";
}

/** A task that awaits approval is about to get its next gate, and needs no agent for that. */
function isWoken(state: State): boolean {
  const { openRequests, pendingIntents } = state;
  return pendingIntents.some(isMessage) || (openRequests.length === 0 && !isAtGate(state));
}

/** Whether the agent has yet to hear a steer, or the answer to a call that a release has cut off. */
export function hasUnfinishedExchange(state: State): boolean {
  const answered = state.pendingIntents.flatMap(({ request }) => request ?? []);
  const isDetached = ({ requestId }: { requestId: string }): boolean =>
    requestOf(state, requestId)?.isDetached === true;
  return (
    hasPendingSteer(state) || [...state.openRequests, ...state.owedAnswers, ...answered].some(isDetached)
  );
}

/** An attempt that is released may also lose its agent or its host on the way out. */
const releaseCauses: ReadonlySet<Cause> = new Set([Cause.RELEASED, Cause.AGENT_EXIT, Cause.HOST_LOST]);

export function isReleaseCause({ isReleasing }: Attempt, cause: Cause): boolean {
  return isReleasing === true && releaseCauses.has(cause);
}

/** Whether the latest attempt ended to give up its slot. */
export function wasReleased({ attempt }: State): boolean {
  return attempt?.end?.next === Next.WAITING;
}

/** Whether the live attempt will send the agent no further prompt. */
export function isAttemptEnding(state: State): boolean {
  const attempt = liveAttempt(state);
  return (attempt?.closing ?? attempt?.report ?? attempt?.judged ?? attempt?.isReleasing) !== undefined;
}

export function hasPendingSteer({ pendingIntents }: State): boolean {
  return pendingIntents.some(({ type }) => type === IntentType.STEER);
}

export function attemptCount({ attempt }: State): number {
  return attempt?.start.number ?? 0;
}

export function liveAttempt({ attempt }: State): Attempt | undefined {
  return attempt?.end === undefined ? attempt : undefined;
}

/** The live attempt's number, or else the next one's. */
export function dueAttempt(state: State): number {
  return attemptCount(state) + (liveAttempt(state) ? 0 : 1);
}

/** Whether an operator asked for this attempt, which is the latest or the next. */
export function isResumed({ lastResume }: State, attempt: number): boolean {
  return lastResume?.attempt === attempt;
}

/** Whether a next attempt can go on where the last one stopped. */
export function canReopen(state: State): boolean {
  return !state.begun || state.capabilities?.resume === true;
}

/** Binary protobuf lets any number through as an enum's value. */
export function isKnownOutcome(outcome: IntentOutcome): boolean {
  return outcome !== IntentOutcome.UNSPECIFIED && outcome in IntentOutcomeSchema.value;
}

export function isFinal(outcome: IntentOutcome): boolean {
  return outcome !== IntentOutcome.UNSPECIFIED && outcome !== IntentOutcome.QUEUED;
}

/** Undefined if the session has no such intent. */
export function outcomeOfIntent(state: State, intentId: string): IntentOutcome | undefined {
  if (state.queuedIntentIds.includes(intentId)) return IntentOutcome.QUEUED;
  if (state.pendingIntents.some(({ id }) => id === intentId)) return IntentOutcome.UNSPECIFIED;
  return state.finishedIntents.get(intentId)?.outcome;
}

/** Whether an intent has words for the agent. */
export function isMessage({ type }: { type: IntentType }): boolean {
  return type === IntentType.STEER || type === IntentType.ANSWER;
}

/** An operator has closed the attempt that is live or due. */
export function isCloseRequested(state: State): boolean {
  const due = dueAttempt(state);
  if (state.closedAttempt === due) return true;
  return state.pendingIntents.some(({ type, attempt }) => type === IntentType.CLOSE && attempt === due);
}

export function openRequestOf(state: State, requestId: string): OpenRequest | undefined {
  return state.openRequests.find((request) => request.requestId === requestId);
}

export function requestOf(state: State, requestId: string): OpenRequest | ResolvedRequest | undefined {
  return state.resolvedRequests.get(requestId) ?? openRequestOf(state, requestId);
}

const heldOrigins = [RequestOrigin.ELICITATION, RequestOrigin.PERMISSION, RequestOrigin.NETWORK];

/** Whether a host holds an ACP call or a connection for the request. If not, the answer travels as an intent. */
export function isHeld({ origin, isDetached }: { origin: RequestOrigin; isDetached?: boolean }): boolean {
  return !isDetached && heldOrigins.includes(origin);
}

export function isTaskSettled({ task }: State): boolean {
  return [TaskState.COMPLETED, TaskState.FAILED, TaskState.DECLINED].includes(task.state);
}

/** The dot keeps an agent from opening a request of its own under this id. */
export function localGateId({ gates }: State): string {
  return `gate.${gates}`;
}

export function latestGateId(state: State): string {
  return requestIdOf(state.sessionId, localGateId(state));
}

export function isAtGate({ task }: State): boolean {
  return task.state === TaskState.AWAITING_APPROVAL;
}

export function isGateOpen(state: State): boolean {
  return openRequestOf(state, latestGateId(state)) !== undefined;
}

/** The id has a dot, so no operator's can collide with it. */
export function answerIntentId(requestId: string): string {
  return `answer.${requestId}`;
}
