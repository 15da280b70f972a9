import { type Event, EventStatus } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { limits } from "../../shared/base/limits.js";
import type { ItemData } from "../../shared/events/item.js";
import { standsAlone } from "./rows.js";

const textOf = (event: Event): string => {
  const data = event.data.value as ItemData | undefined;
  return data?.text ?? data?.output ?? data?.delta ?? "";
};

export function lengthOf(event: Event): number {
  const diffs = (event.data.value as ItemData | undefined)?.diffs ?? [];
  return diffs.reduce(
    (sum, { oldText = "", newText = "" }) => sum + oldText.length + newText.length,
    textOf(event).length,
  );
}

/** Without what no row needs: the pieces of a text that has since come whole. */
export function compacted(events: Event[]): Event[] {
  const isLive = ({ status }: Event): boolean => status === EventStatus.IN_PROGRESS;
  const whole = new Set(
    events.filter((event) => !isLive(event) && textOf(event)).map(({ itemId }) => itemId),
  );
  const begun = new Set<string | undefined>();
  const needed = events.filter((event) => {
    const isRepeated =
      isLive(event) && textOf(event) !== "" && whole.has(event.itemId) && begun.has(event.itemId);
    begun.add(event.itemId);
    return standsAlone(event) && !isRepeated;
  });
  return clipped(needed);
}

/** Without the text that lies past an item's cap. Its final events stay, for their status. */
function clipped(events: Event[]): Event[] {
  const lengths = new Map<string, number>();
  return events.flatMap((event) => {
    const key = `${event.itemId} ${event.status}`;
    const before = lengths.get(key) ?? 0;
    lengths.set(key, before + textOf(event).length);
    if (before <= limits.consoleItemLength || textOf(event) === "") return event;
    if (event.status === EventStatus.IN_PROGRESS) return [];
    const value = { ...event.data.value, text: undefined, output: undefined, delta: undefined };
    return { ...event, data: { case: event.data.case, value } } as Event;
  });
}
