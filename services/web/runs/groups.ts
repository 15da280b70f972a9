import { timestampMs } from "@bufbuild/protobuf/wkt";
import { type Session, SessionState, TaskState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { limits } from "../../shared/base/limits.js";
import { ageKey, endedMsOf } from "../../shared/listing/session-list.js";
import { type NeedKind, needKindOf, needKinds } from "../../shared/wording/needs.js";
import { stateOf } from "../../shared/wording/standing.js";

export const groupTitles = { needs: "Needs you", running: "Running", queued: "Queued", ended: "Ended" };

export type Group = keyof typeof groupTitles;

/** As in a report, an ended run stops asking for attention after a while. */
export function needOf(session: Session, nowMs: number): NeedKind | undefined {
  if (session.state !== SessionState.UNREACHABLE && session.openRequestIds.length > 0)
    return session.task?.state === TaskState.AWAITING_APPROVAL ? "gate" : "question";
  const isOld = session.endedAt && nowMs - timestampMs(session.endedAt) > limits.consoleNeedMs;
  return isOld ? undefined : needKindOf(session);
}

function groupOf(session: Session, nowMs: number): Group {
  if (needOf(session, nowMs)) return "needs";
  if (session.state === SessionState.ENDED) return "ended";
  return session.state === SessionState.QUEUED || session.state === SessionState.PARKED
    ? "queued"
    : "running";
}

export function labelsOf({ labels }: Session): string[] {
  return Object.entries(labels).map((pair) => pair.join("="));
}

/** No order depends on activity, so a row stays put while its run works. */
function groupSessions(sessions: Session[], nowMs: number): Record<Group, Session[]> {
  const groups: Record<Group, Session[]> = { needs: [], running: [], queued: [], ended: [] };
  const byAge = sessions.map((session) => ({ session, key: ageKey(session) }));
  byAge.sort((a, b) => (a.key < b.key ? 1 : -1));
  for (const { session } of byAge) groups[groupOf(session, nowMs)].push(session);
  const urgency = (session: Session): number => needKinds.indexOf(needOf(session, nowMs) ?? "ready");
  groups.needs.sort((a, b) => urgency(a) - urgency(b));
  groups.queued.reverse();
  groups.ended.sort((a, b) => endedMsOf(b) - endedMsOf(a));
  return groups;
}

export interface Choice {
  /** A group, a state or an outcome. Empty for all. */
  state: string;
  label: string;
  /** Words that an id or a title may hold. */
  words: string;
  /** The sessions in whose texts a search has found those words. */
  found?: Pick<ReadonlySet<string>, "has">;
}

/** The groups that have a session which fits the choice. */
export function chooseSessions(sessions: Session[], choice: Choice, nowMs: number): [Group, Session[]][] {
  const { state, label, found } = choice;
  const words = choice.words.toLowerCase();
  const hasState = (session: Session): boolean =>
    state in groupTitles ? groupOf(session, nowMs) === state : stateOf(session).text.includes(state);
  const hasWords = ({ sessionId, title = "" }: Session): boolean =>
    found?.has(sessionId) || `${sessionId} ${title}`.toLowerCase().includes(words);
  const chosen = sessions.filter(
    (session) =>
      hasState(session) && hasWords(session) && (label === "" || labelsOf(session).includes(label)),
  );
  const groups = Object.entries(groupSessions(chosen, nowMs)) as [Group, Session[]][];
  return groups.filter(([, members]) => members.length > 0);
}
