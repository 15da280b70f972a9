import { type Event, EventStatus, type Plan } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { Decision, RequestOrigin } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { limits } from "../../shared/base/limits.js";
import { createAssembler } from "../../shared/events/assembler.js";
import type { Item } from "../../shared/events/item.js";

/** One entry of a transcript: an item, or an event that stands alone. A change gives a new object. */
export interface Row {
  key: string;
  /** That of its first event here. */
  seq: number;
  /** An item's first event, a request's latest, or the event that stands alone. */
  event: Event;
  item?: Item;
  /** The latest event of the request about this item. The call starts before it is asked about, and runs after. */
  request?: Event;
  /** For a plan: the one that it replaces. */
  earlierPlan?: Plan;
}

export interface RowBuilder {
  add(event: Event): void;
  /** Changed in place. */
  readonly rows: Row[];
}

export const assembling = { maxLength: limits.consoleItemLength, maxEnded: 100 };

export function createRowBuilder(): RowBuilder {
  const assembler = createAssembler(assembling);
  const rows: Row[] = [];
  const places = new Map<string, number>();
  const plans = new Map<string | undefined, Plan>();
  const keys = new WeakMap<Item, string>();

  function put(row: Row): void {
    const place = places.get(row.key) ?? rows.length;
    places.set(row.key, place);
    rows[place] = row;
  }

  const rowAt = (key: string): Row | undefined => rows[places.get(key) ?? -1];

  function putItem(item: Item, event: Event): void {
    // Late news of an item that the assembler has forgotten gets a row of its own.
    const key = keys.get(item) ?? (places.has(item.id) ? `${item.id}#${event.seq}` : item.id);
    keys.set(item, key);
    put({
      ...rowAt(key),
      key,
      seq: Number(item.firstSeq),
      event: rowAt(key)?.event ?? event,
      item: { ...item },
    });
  }

  function add(event: Event): void {
    const { data, subagentId } = event;
    // A host that is lost ends none of its items.
    if (data.case === "sessionEnd") {
      for (const item of assembler.openItems())
        putItem(Object.assign(item, { status: EventStatus.FAILED }), event);
    }
    const update = assembler.add(event);
    const seq = Number(event.seq);
    if (update) {
      putItem(update.item, event);
    } else if (data.case === "userInputRequest") {
      const key = `?${data.value.requestId}`;
      const call =
        data.value.origin === RequestOrigin.PERMISSION ? rowAt(data.value.toolCall?.itemId ?? "") : undefined;
      const isFirst = call && (call.request?.itemId ?? event.itemId) === event.itemId;
      put(isFirst ? { ...call, request: event } : { key, seq: rowAt(key)?.seq ?? seq, event });
    } else if (data.case === "plan") {
      put({ key: `#${seq}`, seq, event, earlierPlan: plans.get(subagentId) });
      plans.set(subagentId, data.value);
    } else if (standsAlone(event)) {
      put({ key: `#${seq}`, seq, event });
    }
  }

  return { add, rows };
}

/** Whether a reader needs to see an event that is no part of an item. */
export function standsAlone({ data, status }: Event): boolean {
  switch (data.case) {
    case "usage":
    case "agentControls":
    case undefined:
      return false;
    case "turnEnd":
      return status !== EventStatus.COMPLETED;
    case "approvalRequest":
      return data.value.decision === Decision.DECLINE || data.value.decision === Decision.CANCEL;
    default:
      return true;
  }
}
