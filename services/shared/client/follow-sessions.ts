import type { MessageInitShape } from "@bufbuild/protobuf";
import {
  type Session,
  type SessionFilterSchema,
  SessionState,
} from "../../../gen/jaah/runtime/v1/session_pb.js";
import { reasonOf, refusal } from "../base/errors.js";
import type { OperatorClient } from "./connection.js";
import { type ReopenOptions, reopening } from "./follow.js";

export interface FollowSessionsOptions extends ReopenOptions {
  /** Which sessions. All by default. One that stops matching is given once more, in its new state. */
  filter?: MessageInitShape<typeof SessionFilterSchema>;
}

export interface SessionChanges {
  /** Each as it now stands. */
  sessions: Session[];
  /** Sessions that were given earlier, and are gone. */
  prunedSessionIds: string[];
  /** More of a snapshot follows. */
  inSnapshot: boolean;
}

/**
 * WatchSessions that rides out a restart of the service: the sessions that match, and then each change, for ever.
 * After a break it gives a new snapshot, and what has become of the sessions that this lacks.
 */
export function followSessions(
  client: Pick<OperatorClient, "watchSessions" | "getSession">,
  { filter, ...options }: FollowSessionsOptions = {},
): AsyncGenerator<SessionChanges> {
  const given = new Map<string, SessionState>();

  /** Each of these has left the filter's states, or has been pruned, during the break. */
  async function lookUp(ids: string[], signal: AbortSignal): Promise<{ changed: Session[]; gone: string[] }> {
    if (!filter?.states?.length) return { changed: [], gone: ids };
    const changed: Session[] = [];
    const gone: string[] = [];
    for (const sessionId of ids) {
      try {
        const { session } = await client.getSession({ sessionId }, { signal });
        const isKnown = given.get(sessionId) === SessionState.ENDED && session?.state === SessionState.ENDED;
        if (session && !isKnown) changed.push(session);
      } catch (error) {
        if (reasonOf(error) !== "SESSION_NOT_FOUND") throw error;
        gone.push(sessionId);
      }
    }
    return { changed, gone };
  }

  async function* open(signal: AbortSignal): AsyncGenerator<SessionChanges> {
    const missing = new Set(given.keys());
    let inSnapshot = true;
    for await (const message of client.watchSessions({ filter }, { signal })) {
      for (const { sessionId } of message.sessions) missing.delete(sessionId);
      const { changed, gone } = await lookUp(message.snapshotComplete ? [...missing] : [], signal);
      const sessions = [...message.sessions, ...changed];
      const prunedSessionIds = [...message.prunedSessionIds, ...gone].filter((sessionId) =>
        given.delete(sessionId),
      );
      for (const { sessionId, state } of sessions) given.set(sessionId, state);
      inSnapshot &&= !message.snapshotComplete;
      yield { sessions, prunedSessionIds, inSnapshot };
    }
    throw refusal("SHUTTING_DOWN", "the service has ended the stream");
  }

  return reopening(open, options);
}
