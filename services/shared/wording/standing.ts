// Where a session stands, in the words of the CLI and the console.
import { Cause, Outcome, OutcomeSchema } from "../../../gen/jaah/runtime/v1/event_pb.js";
import {
  type Session,
  SessionState,
  SessionStateSchema,
  TaskState,
} from "../../../gen/jaah/runtime/v1/session_pb.js";
import { type Landing, LandingKind } from "../../../gen/jaah/runtime/v1/worktree_pb.js";
import { visibleLine } from "../base/visible-text.js";
import { isReleased } from "../listing/released.js";
import { nameOf } from "./figures.js";

export type StateTone = "red" | "green" | "yellow" | "cyan";

export function outcomeTone(outcome: Outcome): StateTone {
  if (outcome === Outcome.SETTLED) return "green";
  return outcome === Outcome.FAILED ? "red" : "yellow";
}

export function parkedFor({ outcome }: { outcome: Outcome }): string {
  return outcome === Outcome.LIMITED ? "until a usage limit lifts" : "for a retry";
}

function isChecking({ state, task }: Session): boolean {
  return state === SessionState.RUNNING && task?.state === TaskState.CHECKING;
}

/** Undefined if its checks have never run. */
export function checksWords(session: Session): string | undefined {
  if (isChecking(session)) return "due";
  if (session.verified === undefined) return undefined;
  if (session.verified) return "passed";
  return session.cause === Cause.VERIFY_FAILED ? "failed" : "not passed";
}

export function stateOf(session: Session): { text: string; tone: StateTone } {
  const { state, outcome } = session;
  const text = nameOf(SessionStateSchema, state);
  if (isReleased(session)) return { text: `${text} (released)`, tone: "yellow" };
  if (isChecking(session)) return { text: `${text} (checking)`, tone: "cyan" };
  if (state === SessionState.ENDED) {
    return { text: `${text} (${nameOf(OutcomeSchema, outcome)})`, tone: outcomeTone(outcome) };
  }
  if (state === SessionState.UNREACHABLE) return { text, tone: "red" };
  return { text, tone: state === SessionState.WAITING || state === SessionState.PARKED ? "yellow" : "cyan" };
}

export function landedWord({ kind }: Landing): string {
  return kind === LandingKind.PUSH ? "pushed" : "landed";
}

const landingVerbs: Partial<Record<LandingKind, string>> = {
  [LandingKind.MERGE]: "Merged into",
  [LandingKind.SQUASH]: "Squashed onto",
  [LandingKind.PUSH]: "Pushed to",
};

export function landingLine({ kind, target }: Landing): string {
  return `${landingVerbs[kind] ?? "Landed on"} ${visibleLine(target)}`;
}
