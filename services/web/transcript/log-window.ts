// A stretch of a session's log and its rows. It grows at either end and drops the other, so a log of any
// length takes bounded memory.
import type { Event } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { limits } from "../../shared/base/limits.js";
import { compacted, lengthOf } from "./compact.js";
import { createRowBuilder, type Row } from "./rows.js";

export interface LogWindow {
  /** It has the events from this `seq` to `lastSeq()`. */
  firstSeq(): bigint;
  lastSeq(): bigint;
  rows(): Row[];
  /** Takes the events that follow, and skips any that it has. */
  append(events: Event[]): void;
  prepend(events: Event[]): void;
  isFull(): boolean;
  /** Drops a part of the rows at one end. */
  trim(end: "start" | "end"): void;
}

/** However large they are. With fewer, both ends would be in view, and each would page the other out. */
const fewestRows = 100;

/** An empty window, which goes on after `afterSeq`. */
export function createLogWindow(afterSeq: bigint, maxRows: number = limits.consoleRows): LogWindow {
  let firstSeq = afterSeq + 1n;
  let lastSeq = afterSeq;
  let held: Event[] = [];
  let heldLength = 0;
  let compactAt = { count: maxRows, length: limits.consoleItemLength as number };
  let builder = createRowBuilder();

  function hold(events: Event[]): void {
    held = compacted(events);
    heldLength = held.reduce((sum, event) => sum + lengthOf(event), 0);
    compactAt = { count: 2 * held.length + maxRows, length: heldLength + 4 * limits.consoleItemLength };
  }

  function rebuild(events: Event[]): void {
    hold(events);
    builder = createRowBuilder();
    for (const event of held) builder.add(event);
  }

  return {
    firstSeq: () => firstSeq,
    lastSeq: () => lastSeq,
    rows: () => [...builder.rows],
    append(events) {
      for (const event of events.filter(({ seq }) => seq > lastSeq)) {
        lastSeq = event.seq;
        held.push(event);
        heldLength += lengthOf(event);
        builder.add(event);
      }
      if (held.length > compactAt.count || heldLength > compactAt.length) hold(held);
    },
    prepend(events) {
      const earlier = events.filter(({ seq }) => seq < firstSeq);
      firstSeq = earlier[0]?.seq ?? firstSeq;
      rebuild([...earlier, ...held]);
    },
    isFull: () =>
      builder.rows.length > maxRows ||
      (heldLength > limits.consoleHeldLength && builder.rows.length > fewestRows),
    trim(end) {
      const { rows } = builder;
      const kept = Math.max(1, Math.floor(Math.min(rows.length, maxRows) * 0.75));
      const cut = BigInt(rows[end === "start" ? rows.length - kept : kept]?.seq ?? 0);
      if (end === "start") firstSeq = cut;
      else lastSeq = cut - 1n;
      rebuild(held.filter(({ seq }) => seq >= firstSeq && seq <= lastSeq));
    },
  };
}
