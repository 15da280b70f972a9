import { type Timestamp, timestampMs } from "@bufbuild/protobuf/wkt";
import type { StoredRequest } from "../../../gen/jaah/runtime/v1/request_pb.js";
import {
  type Session,
  type SessionFilter,
  SessionState,
  SessionStateSchema,
} from "../../../gen/jaah/runtime/v1/session_pb.js";

const titleCodePoints = 80;

export const unendedStates: SessionState[] = SessionStateSchema.values
  .map(({ number }) => number)
  .filter((state) => state !== SessionState.UNSPECIFIED && state !== SessionState.ENDED);

export function matches(filter: SessionFilter | undefined, session: Session): boolean {
  if (filter === undefined) return true;
  const createdMs = session.createdAt ? timestampMs(session.createdAt) : 0;
  return (
    (filter.states.length === 0 || filter.states.includes(session.state)) &&
    (filter.taskId === "" || filter.taskId === session.taskId) &&
    (filter.createdAfter === undefined || createdMs >= timestampMs(filter.createdAfter)) &&
    (filter.createdBefore === undefined || createdMs < timestampMs(filter.createdBefore)) &&
    Object.entries(filter.labels).every(([name, value]) => session.labels[name] === value)
  );
}

/** Sorts oldest first, as text. */
export function ageKey({ createdAt, sessionId }: Session): string {
  return `${String(createdAt ? timestampMs(createdAt) : 0).padStart(15, "0")} ${sessionId}`;
}

export function requestAgeKey({ openedAt, requestId }: StoredRequest): string {
  return `${openedAt ? timestampMs(openedAt) : 0} ${requestId}`;
}

export function titleOf(prompt: string): string {
  const opening = prompt.trimStart().slice(0, 2 * titleCodePoints);
  return [...(opening.split("\n", 1)[0] ?? "")].slice(0, titleCodePoints).join("").trim();
}

/** When a session ended. One that is damaged may have no end, and its last event then counts. */
export function endedMsOf({ endedAt, updatedAt }: Session): number {
  const time = endedAt ?? updatedAt;
  return time ? timestampMs(time) : 0;
}

/** Whether a session had not ended before a time. Without a time, every session is. */
export function isActiveSince(session: Session, since: Timestamp | undefined): boolean {
  return (
    since === undefined || session.state !== SessionState.ENDED || endedMsOf(session) >= timestampMs(since)
  );
}

/** Picks, from sessions as they now stand, those that a watcher must hear of, oldest first. */
export function createNewsFilter(
  filter: SessionFilter | undefined,
): (sessions: Session[], prunedSessionIds?: string[]) => Session[] {
  const shown = new Map<string, string>();
  function isNews(session: Session): boolean {
    const { sessionId, state, attempt, node, task, openRequestIds } = session;
    // The age tells a new session from a pruned one of the same id.
    const mark = [ageKey(session), state, attempt, node, task?.state, ...openRequestIds].join(" ");
    const before = shown.get(sessionId);
    const wanted = matches(filter, session);
    if (wanted) shown.set(sessionId, mark);
    else shown.delete(sessionId);
    return before !== mark && (wanted || before !== undefined);
  }
  return (sessions, prunedSessionIds = []) => {
    for (const sessionId of prunedSessionIds) shown.delete(sessionId);
    return sessions.filter(isNews).sort((a, b) => (ageKey(a) < ageKey(b) ? -1 : 1));
  };
}
