import { timestampMs } from "@bufbuild/protobuf/wkt";
import { linesFrom, textOf } from "../store/line-file.js";
import { decodeRecordLine } from "../store/record-line.js";

/** What only the records say of an attempt. They are stored before its first event. */
export interface AttemptStart {
  startedAtMs?: number;
  resume?: { atMs: number; traceparent: string };
}

/** Reads on from an offset in `records.jsonl`, and gives the offset at which to look for the next attempt. */
export async function readAttemptStart(
  path: string,
  { attempt, offset, end }: { attempt: number; offset: number; end: number },
): Promise<AttemptStart & { offset: number }> {
  let resume: AttemptStart["resume"];
  for await (const line of linesFrom(path, offset)) {
    if (line.offset >= end) break;
    const { fact, ts } = decodeRecordLine(textOf(line.content));
    const atMs = ts ? timestampMs(ts) : 0;
    if (fact.case === "resumed" && fact.value.attempt === attempt)
      resume = { atMs, traceparent: fact.value.traceparent };
    if (fact.case === "attemptStarted" && fact.value.attempt === attempt)
      return { startedAtMs: atMs, resume, offset: line.offset };
  }
  return { resume, offset };
}
