import { limits } from "../../shared/base/limits.js";
import { createAssembler } from "../../shared/events/assembler.js";
import { retrying } from "../api/repeat.js";
import type { Test } from "./matching.js";
import { readAfter } from "./read-log.js";
import { assembling } from "./rows.js";

/** Gives the first `seq` of each row of the whole log that passes the test. A later call reads only what is new. */
export type Scanner = (signal: AbortSignal) => Promise<number[]>;

export function createScanner(sessionId: string, test: Test): Scanner {
  const assembler = createAssembler(assembling);
  const hits = new Set<number>();
  let afterSeq = 0n;

  async function read(signal: AbortSignal): Promise<void> {
    for await (const events of readAfter({ sessionId, afterSeq }, signal)) {
      for (const event of events) {
        if (hits.size >= limits.consoleFindHits) return;
        afterSeq = event.seq;
        const update = assembler.add(event);
        if (update === undefined && test(event, undefined)) hits.add(Number(event.seq));
        if (update?.ended && test(event, update.item)) hits.add(Number(update.item.firstSeq));
      }
    }
  }

  return async (signal) => {
    await retrying(() => read(signal), signal);
    for (const item of assembler.openItems()) if (test(undefined, item)) hits.add(Number(item.firstSeq));
    return [...hits].sort((a, b) => a - b);
  };
}
