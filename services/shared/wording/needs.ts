import { Cause, Outcome } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { type Session, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";

/** In the order in which a report gives them. */
export const needKinds = [
  "question",
  "gate",
  "failure",
  "unreachable",
  "unsaved",
  "unapproved",
  "unrebased",
  "unverified",
  "ready",
] as const;

export type NeedKind = (typeof needKinds)[number];

export const needHeadings: Record<NeedKind, string> = {
  question: "Questions",
  gate: "Waiting for your approval",
  failure: "Failed",
  unreachable: "Unreachable",
  unsaved: "Not all saved",
  unapproved: "Not approved",
  unrebased: "Not rebased",
  unverified: "Not verified",
  ready: "Ready to land",
};

/** Why a session waits for a person, its open requests apart. */
export function needKindOf(session: Session): Exclude<NeedKind, "question" | "gate"> | undefined {
  const { state, outcome, cause, verified } = session;
  if (state === SessionState.UNREACHABLE) return "unreachable";
  if (state !== SessionState.ENDED) return undefined;
  if (session.damage !== undefined) return "failure";
  // A person has seen to a run that they landed, closed or declined.
  const isSeenTo = session.landing !== undefined || cause === Cause.CLOSED || cause === Cause.GATE_DECLINED;
  if (outcome !== Outcome.SETTLED && !isSeenTo) return "failure";
  if (session.hasUnsavedWork) return "unsaved";
  if (isSeenTo) return undefined;
  if (session.hasUnapprovedWork) return "unapproved";
  if (session.missingOnto) return "unrebased";
  if (verified === false) return "unverified";
  if (!session.stat?.files) return undefined;
  return verified ? "ready" : "unverified";
}
