// What a search within a run finds, and what counts as a failure.
import { toJsonString } from "@bufbuild/protobuf";
import { ValueSchema } from "@bufbuild/protobuf/wkt";
import { type Event, EventStatus } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { NetworkDecision } from "../../../gen/jaah/runtime/v1/sandbox_pb.js";
import type { Item } from "../../shared/events/item.js";
import { isWarning } from "../../shared/events/warnings.js";

/** `item` is unset for an event that stands alone. */
export type Test = (event: Event | undefined, item: Item | undefined) => boolean;

export const isFailure: Test = (event, item) => {
  if (item) return item.status === EventStatus.FAILED || item.status === EventStatus.DECLINED;
  if (event?.data.case === "error") return !isWarning(event.data.value.reason);
  return event?.data.case === "network" && event.data.value.decision === NetworkDecision.DENIED;
};

export function hasText(wanted: string): Test {
  const lower = wanted.toLowerCase();
  return (event, item) =>
    (item ? textsOfItem(item) : textsOfEvent(event)).some((text) => text?.toLowerCase().includes(lower));
}

function textsOfItem({ text, command, title, name, paths, diffs, input }: Item): (string | undefined)[] {
  const changed = diffs.flatMap(({ oldText, newText }) => [oldText, newText]);
  return [text, command, title ?? name, ...paths, ...changed, input && toJsonString(ValueSchema, input)];
}

function textsOfEvent(event: Event | undefined): (string | undefined)[] {
  const data = event?.data;
  switch (data?.case) {
    case "turnStart":
      return [data.value.prompt];
    case "userMessage":
      return [data.value.text];
    case "error":
    case "sessionEnd":
      return [data.value.message];
    case "network":
      return [data.value.host];
    case "plan":
      return data.value.entries.map(({ content }) => content);
    case "userInputRequest": {
      const { message, questions, toolCall } = data.value;
      const isOpening = event?.status === EventStatus.IN_PROGRESS;
      return isOpening ? [message, toolCall?.command, ...questions.map(({ question }) => question)] : [];
    }
    default:
      return [];
  }
}
