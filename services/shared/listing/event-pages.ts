// ReadEvents, over any source of a log's lines.
import type { MessageInitShape } from "@bufbuild/protobuf";
import type {
  ReadEventsRequest,
  ReadEventsResponseSchema,
} from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { refusal } from "../base/errors.js";
import { limits } from "../base/limits.js";
import { decodeEventLine, kindOfLine } from "../events/event-line.js";
import { pageSizeOf } from "./paging.js";

export type EventPage = MessageInitShape<typeof ReadEventsResponseSchema>;

export interface BackwardLog {
  lastSeq: number;
  /** Some lines in their order, at least one, of which the last has this `seq`. Each call goes on before the last. */
  linesUpTo(seq: number): Promise<string[]>;
}

export async function readEventPage(log: BackwardLog, request: ReadEventsRequest): Promise<EventPage> {
  const { sessionId, beforeSeq, verbatim } = request;
  if (beforeSeq > log.lastSeq + 1) {
    const problem = `before_seq is ${beforeSeq}, and session ${sessionId} has only ${log.lastSeq} events`;
    throw refusal("CURSOR_AHEAD", problem);
  }
  const lastSeq = beforeSeq === 0n ? log.lastSeq : Number(beforeSeq) - 1;
  const { lines, unread } = await gather(log, lastSeq, request);
  return {
    ...(verbatim ? { lines } : { events: lines.map(decodeEventLine) }),
    nextBeforeSeq: BigInt(unread === 0 ? 0 : unread + 1),
    lastSeq: BigInt(lastSeq),
  };
}

/** `unread` is the `seq` of the newest line that it has not looked at. */
async function gather(
  log: BackwardLog,
  lastSeq: number,
  request: ReadEventsRequest,
): Promise<{ lines: string[]; unread: number }> {
  const kinds = new Set<string | undefined>(request.kinds);
  const pageSize = pageSizeOf({ ...request, pageToken: "" });
  const lines: string[] = [];
  let chunk: string[] = [];
  let unread = lastSeq;
  let pageBytes = 0;
  let scannedBytes = 0;
  for (; unread > 0 && lines.length < pageSize && scannedBytes < limits.eventScanBytes; unread--) {
    try {
      if (chunk.length === 0) chunk = await log.linesUpTo(unread);
    } catch (error) {
      // What comes after damage or expiry is still given. The next page then meets the error.
      if (unread === lastSeq) throw error;
      break;
    }
    const line = chunk.pop() ?? "";
    const bytes = Buffer.byteLength(line);
    scannedBytes += bytes;
    if (kinds.size > 0 && !kinds.has(kindOfLine(line))) continue;
    pageBytes += bytes;
    if (pageBytes > limits.pageBytes && lines.length > 0) break;
    lines.push(line);
  }
  return { lines: lines.reverse(), unread };
}

/** Streams the lines after a `seq`. */
export type WatchLines = (afterSeq: bigint, signal: AbortSignal) => AsyncIterable<{ lines: string[] }>;

/**
 * For a source that only reads forwards. It reads windows, which grow while their lines are short.
 * No window starts before `oldestSeq`, unless that is all that is left to ask for.
 */
export function inWindows(watch: WatchLines, oldestSeq: number = 1): BackwardLog["linesUpTo"] {
  let size: number = limits.pageSize;
  return async (seq) => {
    const firstSeq = Math.min(seq, Math.max(oldestSeq, seq - size + 1));
    const wanted = seq - firstSeq + 1;
    const call = new AbortController();
    const kept: string[] = [];
    let count = 0;
    let length = 0;
    try {
      for await (const { lines } of watch(BigInt(firstSeq - 1), call.signal)) {
        for (const line of lines.slice(0, wanted - count)) {
          kept.push(line);
          length += line.length;
          count++;
        }
        while (length > limits.pageBytes && kept.length > 1) length -= kept.shift()?.length ?? 0;
        if (count === wanted) break;
      }
    } finally {
      call.abort();
    }
    if (count < wanted) throw refusal("DATA_LOSS", `the log ends before event ${firstSeq + count}`);
    size = length < limits.pageBytes / 4 ? kept.length * 4 : kept.length;
    return kept;
  };
}
