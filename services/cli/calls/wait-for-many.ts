import { create } from "@bufbuild/protobuf";
import { type Session, SessionFilterSchema, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { refusal } from "../../shared/base/errors.js";
import type { NodeConnection } from "../../shared/client/node-connection.js";
import { unendedStates } from "../../shared/listing/session-list.js";
import { findSession, getSession } from "./queries.js";
import { watchSessions } from "./session-changes.js";

/** The sessions that are waited for, by id, as they stand. One that has been removed is undefined. */
export type AwaitedSessions = Map<string, Session | undefined>;

/** These sessions in their order, and then again after each change. One stream serves any number of them. */
export async function* watchIds(node: NodeConnection, givenIds: string[]): AsyncGenerator<AwaitedSessions> {
  const awaited: AwaitedSessions = new Map();
  for (const given of givenIds) {
    const session = await getSession(node, given);
    awaited.set(session.sessionId, session);
  }
  yield awaited;
  const isOpen = (id: string): boolean =>
    (awaited.get(id)?.state ?? SessionState.ENDED) !== SessionState.ENDED;
  const unseen = new Set([...awaited.keys()].filter(isOpen));
  const filter = create(SessionFilterSchema, { states: unendedStates });
  for await (const { sessions, prunedSessionIds, inSnapshot } of watchSessions(node, filter)) {
    for (const session of sessions) {
      unseen.delete(session.sessionId);
      if (isOpen(session.sessionId)) awaited.set(session.sessionId, session);
    }
    for (const id of prunedSessionIds.filter(isOpen)) awaited.set(id, undefined);
    if (inSnapshot) continue;
    // These ended before the stream began.
    for (const id of unseen) awaited.set(id, await findSession(node, id));
    unseen.clear();
    yield awaited;
  }
}

/** The same for the sessions with these labels, oldest first. One that is started meanwhile joins them. */
export async function* watchLabels(
  node: NodeConnection,
  labels: Record<string, string>,
): AsyncGenerator<AwaitedSessions> {
  const awaited: AwaitedSessions = new Map();
  const filter = create(SessionFilterSchema, { labels });
  for await (const { sessions, prunedSessionIds, inSnapshot } of watchSessions(node, filter)) {
    for (const session of sessions) awaited.set(session.sessionId, session);
    for (const id of prunedSessionIds)
      if (awaited.get(id)?.state !== SessionState.ENDED) awaited.set(id, undefined);
    if (inSnapshot) continue;
    // A mistyped label must not pass for a night in which all went well.
    if (awaited.size === 0) throw refusal("SESSION_NOT_FOUND", "no session has those labels");
    yield awaited;
  }
}
