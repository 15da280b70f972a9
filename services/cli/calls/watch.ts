import type { Event } from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { WatchEventsResponse } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { type Session, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { type FollowOptions, followSession } from "../../shared/client/follow.js";
import type { NodeConnection } from "../../shared/client/node-connection.js";
import { decodeEventLine, kindOfLine } from "../../shared/events/event-line.js";
import { note } from "../terminal/output.js";
import { getSession } from "./queries.js";

/** A session's events, across any restart of the service. */
export function watch(node: NodeConnection, options: FollowOptions): AsyncGenerator<WatchEventsResponse> {
  return followSession(node.client, { ...options, onBreak: node.onBreak });
}

/** The events that open or resolve a request. Of verbatim lines it decodes only those. */
export function requestEventsIn({ events, lines, kinds }: WatchEventsResponse): Event[] {
  if (kinds.length > 0 && !kinds.includes("user_input_request")) return [];
  const parsed = lines.filter((line) => kindOfLine(line) === "user_input_request").map(decodeEventLine);
  return [...events, ...parsed].filter(({ data }) => data.case === "userInputRequest");
}

/** Says why a session of a fleet will keep its reader waiting, if it will. */
export function noteDelay({ sessionId, state, node, message }: Session): void {
  if (state === SessionState.UNREACHABLE)
    note(`Node ${node} is unreachable. News of ${sessionId} comes when it returns.`);
  if (state === SessionState.QUEUED && message) note(`Session ${sessionId} is queued: ${message}.`);
}

/** Follows a session until it has ended, or a request is open if that is asked for, and gives it then. */
export async function waitFor(
  node: NodeConnection,
  sessionId: string,
  until: "end" | "input",
): Promise<Session> {
  for (;;) {
    const session = await getSession(node, sessionId);
    if (session.state === SessionState.ENDED) return session;
    if (until === "input" && session.openRequestIds.length > 0) return session;
    noteDelay(session);
    for await (const batch of watch(node, { sessionId, afterSeq: session.lastSeq, verbatim: true })) {
      if (until === "input" && requestEventsIn(batch).length > 0) break;
    }
  }
}
