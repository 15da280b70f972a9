import { timestampMs } from "@bufbuild/protobuf/wkt";
import { Cause, CauseSchema, Outcome, OutcomeSchema } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { type Session, SessionState, SessionStateSchema } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { enumName } from "../../shared/base/plain/enums.js";
import { resultFault } from "../../shared/events/wording.js";
import { isCommitId, shortCommit } from "../../shared/git/output.js";
import { jaah } from "../terminal/own-name.js";
import { wordsOf } from "./message.js";
import type { Work } from "./outcome.js";

export interface Consent {
  /** Land it although the run did not settle, or its work is unverified, unapproved or unsaved. */
  force?: boolean;
  /** The result commit that was reviewed, or the start of its id. */
  reviewed?: string;
}

/** The work of a session that may be landed. It throws for any other, with the cause. */
export function workToLand(session: Session, { force, reviewed }: Consent): Work {
  const { sessionId, state, worktree } = session;
  if (state !== SessionState.ENDED) {
    const standing = enumName(SessionStateSchema, state);
    const next = session.openRequestIds.length > 0 ? "answer its question" : "wait for its end";
    throw refusal("SESSION_LIVE", `session ${sessionId} is ${standing}; ${next}, or close it`);
  }
  if (worktree === undefined) {
    throw refusal("NO_WORKTREE", `session ${sessionId} has no worktree of its own, and so no result to land`);
  }
  const { base = "", result = "", unsaved } = worktree;
  if (!isCommitId(base) || !isCommitId(result)) {
    const cause = unsaved.join("; ") || "none was saved when it ended";
    throw refusal("RESULT_UNAVAILABLE", `session ${sessionId} has no result: ${cause}`);
  }
  if (reviewed !== undefined && !result.startsWith(reviewed)) {
    const message = `the result of session ${sessionId} is ${shortCommit(result)}, not ${reviewed}; review it again`;
    throw refusal("RESULT_CHANGED", message);
  }
  const doubts = doubtsAbout(session);
  if (doubts.length > 0 && !force) {
    const recheck = canCheckAgain(session) ? `. \`${jaah()} resume ${sessionId}\` runs the checks again` : "";
    throw new Error(`${doubts.join(", and ")}; --force lands it all the same${recheck}`);
  }
  const createdAtMs = session.createdAt ? timestampMs(session.createdAt) : 0;
  const facts = { isUncommitted: worktree.uncommitted, isVerified: session.verified };
  return { sessionId, createdAtMs, base, result, ...facts, ...wordsOf(session) };
}

/** As after an edit by hand: a resume without a prompt ends with the checks. */
export function canCheckAgain({ outcome, verified, capabilities }: Session): boolean {
  return outcome === Outcome.SETTLED && verified === false && capabilities?.resume === true;
}

export function doubtsAbout(session: Session): string[] {
  const { outcome, cause, verified, worktree, approvedResult } = session;
  const doubts: string[] = [];
  if (outcome !== Outcome.SETTLED) {
    doubts.push(
      `the run did not settle (${enumName(OutcomeSchema, outcome)}: ${enumName(CauseSchema, cause)})`,
    );
  }
  if (cause === Cause.VERIFY_FAILED) doubts.push("its checks failed");
  else if (verified === false) doubts.push("its checks have not passed on this result");
  if (approvedResult !== undefined && approvedResult !== worktree?.result)
    doubts.push(`its files have changed since result ${shortCommit(approvedResult)} was approved`);
  else if (session.hasUnapprovedWork) doubts.push("its gate was not approved for this result");
  if (worktree?.unsaved.length) doubts.push(resultFault(...worktree.unsaved));
  return doubts;
}
