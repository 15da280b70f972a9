import { Cause, Outcome } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { Supervision } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { timeoutActor } from "./actors.js";
import { hasNoTryLeft, haveChecksPassed, isClaimed } from "./checks.js";
import { emptyTurn } from "./empty-turn.js";
import {
  hasUnfinishedExchange,
  isCloseRequested,
  isMessage,
  isReleaseCause,
  latestGateId,
} from "./queries.js";
import { taskCauseOf } from "./settle.js";
import type { Attempt, Ending, State } from "./state.js";

const endings: Record<Cause, { outcome: Outcome; sentence: string }> = {
  [Cause.UNSPECIFIED]: { outcome: Outcome.FAILED, sentence: "the host gave no cause" },
  [Cause.TURN_COMPLETE]: { outcome: Outcome.SETTLED, sentence: "the turn is complete" },
  [Cause.TASK_COMPLETE]: { outcome: Outcome.SETTLED, sentence: "the task is complete" },
  [Cause.TASK_FAILED]: { outcome: Outcome.FAILED, sentence: "the task failed" },
  [Cause.AGENT_EXIT]: { outcome: Outcome.FAILED, sentence: "the agent exited" },
  [Cause.AGENT_ERROR]: { outcome: Outcome.FAILED, sentence: "the agent did not finish its turn" },
  [Cause.LAUNCH_ERROR]: { outcome: Outcome.FAILED, sentence: "the agent could not be started" },
  [Cause.IDLE]: { outcome: Outcome.FAILED, sentence: "nothing happened for the idle time" },
  [Cause.TIMEOUT]: { outcome: Outcome.FAILED, sentence: "the timeout passed" },
  [Cause.BUDGET]: { outcome: Outcome.FAILED, sentence: "the budget is spent" },
  [Cause.CLOSED]: { outcome: Outcome.CANCELLED, sentence: "the run was closed" },
  [Cause.USAGE_LIMIT]: { outcome: Outcome.LIMITED, sentence: "a usage limit was met" },
  [Cause.GATE_DECLINED]: { outcome: Outcome.FAILED, sentence: "the work was not approved at the gate" },
  [Cause.HOST_LOST]: { outcome: Outcome.FAILED, sentence: "the host died without a report" },
  [Cause.SETUP_FAILED]: { outcome: Outcome.FAILED, sentence: "the set-up failed" },
  [Cause.VERIFY_FAILED]: {
    outcome: Outcome.FAILED,
    sentence: "the attempt ended before its checks had passed",
  },
  [Cause.RELEASED]: {
    outcome: Outcome.WAITING,
    sentence: "it waits for a person, and has given up its slot",
  },
};

/** Each cause with the outcome that it mostly has. */
export function usualEndings(): Pick<Ending, "cause" | "outcome">[] {
  return Object.entries(endings)
    .map(([cause, { outcome }]) => ({ cause: Number(cause), outcome }))
    .filter(({ cause }) => cause !== Cause.UNSPECIFIED);
}

/** How an attempt came out, whichever way it ended. `givenUp` says why the service killed its host, if it did. */
export function judgeAttempt(state: State, attempt: Attempt, givenUp?: string): Ending {
  if (attempt.judged) return attempt.judged;
  if (wasEmptyTurn(state, attempt))
    return { cause: Cause.AGENT_ERROR, outcome: Outcome.FAILED, message: emptyTurn.message };
  const cause = causeOf(state, attempt);
  const { outcome, sentence } = endings[cause] ?? endings[Cause.UNSPECIFIED];
  const detail = cause === Cause.HOST_LOST ? givenUp : detailOf(state, attempt, cause);
  return {
    cause,
    outcome: cause === Cause.IDLE && waitsForPerson(state, attempt) ? Outcome.CANCELLED : outcome,
    message: detail || sentence,
  };
}

/** Whether a one-turn run would settle although nothing was done. */
export function wasEmptyTurn(state: State, attempt: Attempt): boolean {
  return !attempt.judged && !attempt.worked && causeOf(state, attempt) === Cause.TURN_COMPLETE;
}

/** A run that idles out while it waits for a person was left, and did not fail. */
function waitsForPerson({ supervision }: State, { turn }: Attempt): boolean {
  return supervision !== Supervision.TASK || turn === undefined || turn.state === "cancelled";
}

/** The causes of an end that nobody asked for and no limit forced. */
const quietCauses: ReadonlySet<Cause> = new Set([Cause.AGENT_EXIT, Cause.IDLE, Cause.TURN_COMPLETE]);

/** The first rule that fits decides. */
function causeOf(state: State, attempt: Attempt): Cause {
  const { report, closing, turn, limit } = attempt;
  const reported = report?.cause ?? closing ?? Cause.HOST_LOST;
  const taskCause = taskCauseOf(state);
  const isSettled = taskCause !== undefined && state.supervision === Supervision.TASK;
  if (isReleaseCause(attempt, reported) && (!isSettled || hasUnfinishedExchange(state))) {
    return isCloseRequested(state) ? Cause.CLOSED : Cause.RELEASED;
  }
  // A settled task is the result, however the processes went afterwards.
  if (isSettled) return taskCause;

  // An agent may leave right after its reply, before the host has asked what follows the turn.
  const finishedItsTurn = state.supervision === Supervision.TURN && turn?.state === "completed";
  if (finishedItsTurn && quietCauses.has(reported) && !hasMessageComing(state)) {
    if (isClaimed(state) && !haveChecksPassed(state)) return Cause.VERIFY_FAILED;
    return taskCause === Cause.TASK_FAILED ? taskCause : Cause.TURN_COMPLETE;
  }

  const limited = reported === Cause.USAGE_LIMIT || (reported === Cause.AGENT_EXIT && limit !== undefined);
  if (limited) return isCloseRequested(state) ? Cause.CLOSED : Cause.USAGE_LIMIT;
  return reported;
}

function hasMessageComing({ pendingIntents, openRequests }: State): boolean {
  return pendingIntents.some(isMessage) || openRequests.length > 0;
}

function detailOf(state: State, { report, turn, limit }: Attempt, cause: Cause): string | undefined {
  if (cause === Cause.TASK_FAILED) return state.task.summary && `the task failed: ${state.task.summary}`;
  if (
    cause === Cause.GATE_DECLINED &&
    state.resolvedRequests.get(latestGateId(state))?.actor === timeoutActor
  ) {
    return "nobody answered at the gate within the question timeout";
  }
  if (cause === Cause.VERIFY_FAILED && hasNoTryLeft(state)) {
    const { failures, last } = state.checks;
    return `the checks failed ${failures === 1 ? "once" : `${failures} times`}: ${last?.failure}`;
  }
  if (cause === report?.cause && report.message) return report.message;
  if (cause === Cause.USAGE_LIMIT) return limit?.message;
  return cause === Cause.AGENT_ERROR ? turn?.failure : undefined;
}
