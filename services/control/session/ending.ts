import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { EventStatus, Next, Outcome, type Worktree } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { IntentOutcome, IntentType } from "../../../gen/jaah/runtime/v1/intent_pb.js";
import { RequestOrigin } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { TaskState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { resultFault } from "../../shared/events/wording.js";
import { runtimeActor } from "./actors.js";
import { isPastApproval } from "./approval.js";
import { isVerified } from "./checks.js";
import { emptyTurn, emptyTurnError } from "./empty-turn.js";
import { type Fact, recordFact, serviceEvent } from "./facts.js";
import { outcomeFact } from "./intents.js";
import { withoutKeys } from "./key-traces.js";
import { refusedHostNotes } from "./network.js";
import { judgeAttempt, wasEmptyTurn } from "./outcome.js";
import { isAtGate, isGateOpen, isHeld, isMessage, liveAttempt } from "./queries.js";
import { type Remains, remainsInEnd } from "./remains.js";
import { cancellation } from "./requests.js";
import { afterFailure } from "./retries.js";
import { afterLimit, type LimitedAccounts } from "./spillover.js";
import type { Attempt, State } from "./state.js";
import { moveTask } from "./tasks.js";

export interface EndAttempt {
  /** Among them is the account that this attempt found limited. */
  accounts: LimitedAccounts;
  nowMs: number;
  worktree?: Worktree;
  /** Of a run in a sandbox or a guest: what the service has done to its folders, and a `stop` that has failed. */
  cleanupNotes?: string[];
  /** Why the service killed the host, if it did. */
  givenUp?: string;
  remains?: Remains;
}

/**
 * The next step in ending an attempt whose processes have gone. Repeat it until the attempt has ended:
 * `session_end` comes last, so after a crash or a full disk the steps simply go on.
 */
export function endAttempt(
  state: State,
  { accounts, nowMs, worktree, cleanupNotes = [], givenUp, remains }: EndAttempt,
): Fact[] {
  const attempt = liveAttempt(state);
  if (attempt === undefined) return [];
  if (wasEmptyTurn(state, attempt) && attempt.error?.reason !== emptyTurn.reason)
    return [emptyTurnError(state)];
  const ending = judgeAttempt(state, attempt, givenUp);
  const after =
    ending.outcome === Outcome.LIMITED
      ? afterLimit(state, accounts, nowMs)
      : afterFailure(state, ending.cause, nowMs);
  const next = after?.next ?? (ending.outcome === Outcome.WAITING ? Next.WAITING : Next.NONE);

  const leftovers = cancelLeftovers(state, next);
  if (leftovers.length > 0) {
    // An attempt that has a successor is judged anew each time: until the end is stored, a close can still overrule it.
    const keepsVerdict = attempt.judged === undefined && next === Next.NONE;
    return keepsVerdict ? [recordFact({ case: "judged", value: ending }), ...leftovers] : leftovers;
  }

  const swept = remainsInEnd(state, attempt, remains);
  const notes = [
    ...swept.notes,
    ...(attempt.report?.notes ?? []),
    ...uncountedNotes(attempt),
    ...undeliveredNotes(attempt),
    ...withoutKeys(state, cleanupNotes),
    ...(next === Next.NONE ? refusedHostNotes(state) : []),
    ...resultNotes(state, worktree),
  ];
  const note = (after ? [after.note, ...notes] : notes).join("; ");
  const { exitCode, signal, stderrTail, skippedUpdates } = attempt.report ?? {};
  const isFailure = ending.outcome !== Outcome.SETTLED && ending.outcome !== Outcome.WAITING;
  const end = serviceEvent(state, {
    status: isFailure ? EventStatus.FAILED : EventStatus.COMPLETED,
    data: {
      case: "sessionEnd",
      value: {
        ...ending,
        message: note ? `${ending.message} (${note})` : ending.message,
        exitCode,
        signal,
        stderrTail,
        skippedUpdates,
        notes,
        next,
        worktree: withoutKeys(state, worktree),
        verified: isVerified(state, worktree?.tree),
        resources: swept.resources,
        survivors: swept.survivors,
      },
    },
  });
  const ended: Fact = { is: "events", events: [end] };
  if (after?.untilMs === undefined) return [ended];
  return [recordFact({ case: "parked", value: { until: timestampFromMs(after.untilMs) } }), ended];
}

/** Held calls, interrupts, options and closes die with their attempt. The rest carries over if another follows. */
function cancelLeftovers(state: State, next: Next): Fact[] {
  const requests = state.openRequests.filter((request) => next === Next.NONE || isHeld(request));
  const outcomes = state.pendingIntents.flatMap(({ id, type, request }) => {
    const hasTakenEffect = type === IntentType.CLOSE || request?.origin === RequestOrigin.GATE;
    if (hasTakenEffect) return outcomeFact(id, IntentOutcome.APPLIED);
    return next === Next.NONE || !isMessage({ type }) ? outcomeFact(id, IntentOutcome.CANCELLED) : [];
  });
  const isClaimLeft = state.task.state === TaskState.CHECKING || (isAtGate(state) && !isGateOpen(state));
  return [
    ...requests.map(({ requestId }) => cancellation(requestId, runtimeActor)),
    ...outcomes,
    ...(next === Next.NONE && isClaimLeft ? moveTask(state, TaskState.OPEN) : []),
  ];
}

/** Says where the result is not what its checks or its approval vouch for. */
function resultNotes(state: State, worktree: Worktree | undefined): string[] {
  if (worktree === undefined) return [];
  const { checks, gateResult } = state;
  const notes = withoutKeys(state, worktree.unsaved).map((problem) => resultFault(problem));
  if (worktree.result === undefined) return notes;
  const havePassed =
    checks.last !== undefined && checks.last.failure === undefined && !checks.last.isOutdated;
  if (havePassed && !isVerified(state, worktree.tree))
    notes.push(
      "the result is not verified, as files changed during or after the checks; have git ignore what they write",
    );
  if (isPastApproval(state, worktree.result)) {
    notes.push(
      gateResult === undefined
        ? "the gate that was approved showed no result"
        : `files changed after the result ${gateResult} was approved`,
    );
  }
  return notes;
}

/** Names the steers and answers that were cancelled, so that none goes missing unnoticed. */
function undeliveredNotes({ undelivered }: Attempt): string[] {
  return undelivered.length > 0 ? [`never reached the agent: ${undelivered.join(", ")}`] : [];
}

/** A host that died with no report takes with it what its gateway had counted and not yet sent. */
function uncountedNotes({ report, keySpent }: Attempt): string[] {
  return keySpent && report === undefined ? ["its last model calls may be missing from its usage"] : [];
}
