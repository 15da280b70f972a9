import type { Event } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { RequestOrigin } from "../../../gen/jaah/runtime/v1/request_pb.js";

const actions: ReadonlySet<Event["data"]["case"]> = new Set([
  "approvalRequest",
  "commandExecution",
  "fileChange",
  "plan",
  "subagent",
  "toolCall",
  "userInputRequest",
] as const);

/** Whether an event shows that the agent did something. Thoughts and blank text do not. */
export function isWork({ data }: Event): boolean {
  if (data.case === "assistantMessage") return /\S/.test(data.value.delta ?? data.value.text ?? "");
  // A set-up command can cause a question about the network.
  if (data.case === "userInputRequest" && data.value.origin === RequestOrigin.NETWORK) return false;
  return actions.has(data.case);
}
