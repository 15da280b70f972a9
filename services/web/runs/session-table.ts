import type { WatchSessionsResponse } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";

type News = Pick<WatchSessionsResponse, "sessions" | "snapshotComplete" | "prunedSessionIds">;

/** All sessions, from a stream of their changes and from polls of what a stream leaves out. */
export interface SessionTable {
  /** Gives the reader of a new stream, which returns whether the table has changed. */
  openStream(): (news: News) => boolean;
  /** Call it before a poll is sent. What it returns takes the answer. */
  openPoll(): (sessions: Session[]) => void;
  /** Undefined until a snapshot is whole. */
  list(): Session[] | undefined;
}

export function createSessionTable(): SessionTable {
  let table: Map<string, Session> | undefined;

  return {
    openStream() {
      // After a break the old table stays until the new one is whole, so that no row flickers.
      const streamed = new Map<string, Session>();
      return ({ sessions, snapshotComplete, prunedSessionIds }) => {
        for (const session of sessions) streamed.set(session.sessionId, session);
        for (const sessionId of prunedSessionIds) streamed.delete(sessionId);
        if (snapshotComplete) table = streamed;
        return table === streamed && (snapshotComplete || sessions.length + prunedSessionIds.length > 0);
      };
    },
    openPoll() {
      const before = new Map(table);
      return (sessions) => {
        for (const session of sessions) {
          const held = table?.get(session.sessionId);
          // What the stream has brought meanwhile may be newer.
          if (held && held === before.get(session.sessionId)) table?.set(session.sessionId, session);
        }
      };
    },
    list: () => table && [...table.values()],
  };
}
