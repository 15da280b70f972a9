import { CheckPhase, type Event, EventStatus, Next } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { Supervision } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { type Session, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { visibleCommand } from "../../shared/base/terminal-text.js";
import { parkedFor } from "../render/ending.js";
import { oneLine } from "../render/words.js";
import { jaah } from "../terminal/own-name.js";

/** What a session is doing just now, in a few safe words. */
export interface Activity {
  take(event: Event): void;
  describe(): string;
}

const firstPhases: Partial<Record<SessionState, string>> = {
  [SessionState.QUEUED]: "Waiting for a free slot",
  [SessionState.PARKED]: "Parked",
};

const released = "Waiting for an answer, with its slot given up";

/** `idle` is what to say while the agent waits for a steer. */
export function createActivity(
  { sessionId, state, supervision }: Session,
  idle = `Idle; go on with: ${jaah()} steer ${sessionId} "…"`,
): Activity {
  const openItems = new Map<string, string>();
  let phase = firstPhases[state] ?? "Starting the agent";

  function phaseAfter({ data }: Event): string {
    if (data.case === "turnStart") return "Working";
    if (data.case === "userInputRequest" && phase === released) return "Waiting for a free slot";
    if (data.case === "sessionEnd") {
      if (data.value.next === Next.WAITING) return released;
      if (data.value.next === Next.NONE) return "Ended";
      return data.value.next === Next.PARKED ? `Parked ${parkedFor(data.value)}` : "Starting the agent";
    }
    if (data.case !== "turnEnd" && data.case !== "sessionStart") return phase;
    const interrupted = data.case === "turnEnd" && data.value.stopReason === "cancelled";
    const waits = supervision === Supervision.INTERACTIVE || interrupted;
    return waits ? idle : "Waiting";
  }

  return {
    take(event: Event): void {
      phase = phaseAfter(event);
      if (event.data.case === "sessionEnd") openItems.clear();
      if (event.itemId === undefined || event.data.case === "approvalRequest") return;
      const doing = doingOf(event);
      if (event.status !== EventStatus.IN_PROGRESS) openItems.delete(event.itemId);
      else if (doing !== undefined) openItems.set(event.itemId, doing);
    },
    describe: (): string => oneLine(visibleCommand(([...openItems.values()].at(-1) ?? phase).slice(0, 500))),
  };
}

function doingOf({ data }: Event): string | undefined {
  if (data.value && "continued" in data.value && data.value.continued) return undefined;
  switch (data.case) {
    case "reasoning":
      return "Thinking";
    case "commandExecution":
      return data.value.command && `Running ${data.value.command}`;
    case "check": {
      const { phase, command } = data.value;
      return command && `${phase === CheckPhase.SETUP ? "Setting up" : "Checking"}: ${command}`;
    }
    case "fileChange":
      return `Editing ${data.value.paths.join(", ")}`;
    case "toolCall":
      return data.value.title ?? data.value.name;
    case "userInputRequest":
      return `Waiting for an answer to ${data.value.requestId}`;
    default:
      return undefined;
  }
}
