import type { Event } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { limits } from "../../shared/base/limits.js";
import { followSession } from "../../shared/client/follow.js";
import type { NodeConnection } from "../../shared/client/node-connection.js";

/** A new session's first `agent_controls`: "none" if its agent has no options or has failed, "late" if it is slow. */
export async function firstControls(
  { client, onBreak }: NodeConnection,
  sessionId: string,
): Promise<Event | "none" | "late"> {
  const signal = AbortSignal.timeout(limits.editorStartMs);
  for await (const { events } of followSession(client, { sessionId, signal, onBreak })) {
    for (const event of events) {
      const { data } = event;
      if (data.case === "agentControls") return event;
      // The set-up waits for a person, who can be asked only once the thread is there.
      if (data.case === "userInputRequest") return "late";
      if (data.case === "sessionStart" && Object.keys(data.value.options).length === 0) return "none";
    }
  }
  return signal.aborted ? "late" : "none";
}
