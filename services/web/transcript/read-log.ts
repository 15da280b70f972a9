import type { Event } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { limits } from "../../shared/base/limits.js";
import { noDeadline, operator } from "../api/clients.js";
import { retrying } from "../api/repeat.js";

export interface Page {
  events: Event[];
  /** The log has more before it. */
  hasEarlier: boolean;
  lastSeq: bigint;
}

/** The events just before a `seq`, where 0 stands for the log's end. */
export async function readBefore(sessionId: string, beforeSeq: bigint, signal: AbortSignal): Promise<Page> {
  const request = { sessionId, beforeSeq, pageSize: limits.consoleEvents };
  const { events, nextBeforeSeq, lastSeq } = await retrying(
    () => operator.readEvents(request, { signal }),
    signal,
  );
  return { events, hasEarlier: nextBeforeSeq > 0n, lastSeq };
}

interface Reading {
  sessionId: string;
  afterSeq: bigint;
  follow?: boolean;
}

/** The events after a `seq`, in batches. Leaving the loop ends the server's stream. */
export async function* readAfter(reading: Reading, signal: AbortSignal): AsyncGenerator<Event[]> {
  const call = new AbortController();
  try {
    const stream = operator.watchEvents(reading, {
      ...noDeadline,
      signal: AbortSignal.any([signal, call.signal]),
    });
    for await (const { events } of stream) {
      // What was read before an abort still comes out of the stream.
      signal.throwIfAborted();
      if (events.length > 0) yield events;
    }
  } finally {
    call.abort();
  }
}
