// A follower that keeps up gets each line as it was written, with no read of the log and no parse.
import { limits } from "../../shared/base/limits.js";

/** A line of an event log that has just been synced. */
export interface FreshLine {
  seq: number;
  kind: string;
  text: string;
  /** With its newline. */
  bytes: number;
  offset: number;
}

export interface FreshLines {
  publish(sessionId: string, lines: FreshLine[]): void;
  /** Collects a session's new lines for one follower, until the signal aborts or it is closed. */
  open(sessionId: string, signal: AbortSignal): FreshFeed;
}

export interface FreshFeed {
  /** About a chunk of the lines after one `seq` and up to another. None if it lacks the first of them. */
  take(afterSeq: number, lastSeq: number): FreshLine[];
  close(): void;
}

export function createFreshLines(): FreshLines {
  const feeds = new Map<string, Set<(lines: FreshLine[]) => void>>();

  function open(sessionId: string, signal: AbortSignal): FreshFeed {
    let held: FreshLine[] = [];

    /** A follower that falls behind reads the log instead, so a slow one holds little. */
    function add(lines: FreshLine[]): void {
      held = held.concat(lines);
      if (bytesOf(held) > limits.freshLinesBytes) held = [];
    }

    function take(afterSeq: number, lastSeq: number): FreshLine[] {
      held = held.filter(({ seq }) => seq > afterSeq);
      const [first] = held;
      if (first?.seq !== afterSeq + 1) return [];
      const chunkEnd = first.offset + Math.max(first.bytes, limits.readChunkBytes);
      const beyond = held.findIndex(({ seq, offset, bytes }) => seq > lastSeq || offset + bytes > chunkEnd);
      return held.splice(0, beyond < 0 ? held.length : beyond);
    }

    const group = feeds.get(sessionId) ?? new Set();
    function close(): void {
      signal.removeEventListener("abort", close);
      if (group.delete(add) && group.size === 0) feeds.delete(sessionId);
    }

    feeds.set(sessionId, group.add(add));
    signal.addEventListener("abort", close);
    return { take, close };
  }

  return {
    publish(sessionId: string, lines: FreshLine[]): void {
      for (const add of feeds.get(sessionId) ?? []) add(lines);
    },
    open,
  };
}

/** The lines follow each other in the log. */
function bytesOf(lines: FreshLine[]): number {
  const first = lines.at(0);
  const last = lines.at(-1);
  return first && last ? last.offset + last.bytes - first.offset : 0;
}
