import type {
  ReadEventsRequest,
  WatchEventsRequest,
} from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { type EventPage, readEventPage } from "../../shared/listing/event-pages.js";
import { phaseOf } from "../session/queries.js";
import type { State } from "../session/state.js";
import { createBackwardCursor, createEventCursor, type EventCursor, type LogEnd } from "./event-cursor.js";
import type { FreshFeed } from "./fresh-lines.js";
import { Damage } from "./line-file.js";
import { eventsFile, type SessionFolders } from "./session-folders.js";
import { prunedMeanwhile, type Sessions } from "./sessions.js";

export function cursorOn(folders: SessionFolders, sessionId: string, afterSeq: number): EventCursor {
  return createEventCursor(folders.pathOf(sessionId, eventsFile), afterSeq);
}

export function logEndOf({ lastSeq, eventsBytes }: State): LogEnd {
  return { seq: lastSeq, bytes: eventsBytes };
}

type WatchRequest = Pick<WatchEventsRequest, "sessionId" | "afterSeq" | "follow">;

export interface WatchedLines {
  lines: string[];
  lastSeq: bigint;
  /** The kinds among the lines, if they are known without a parse. */
  kinds?: string[];
}

/** A session's synced lines after a `seq`, at the reader's own pace. */
export async function* watchLines(
  sessions: Sessions,
  request: WatchRequest,
  signal: AbortSignal,
): AsyncGenerator<WatchedLines> {
  const feed = sessions.freshLines.open(request.sessionId, signal);
  try {
    yield* watchWithFeed(sessions, feed, request, signal);
  } finally {
    feed.close();
  }
}

async function* watchWithFeed(
  sessions: Sessions,
  feed: FreshFeed,
  { sessionId, afterSeq, follow }: WatchRequest,
  signal: AbortSignal,
): AsyncGenerator<WatchedLines> {
  const cursor = cursorOn(sessions.folders, sessionId, Number(afterSeq));

  async function next(state: State): Promise<Omit<WatchedLines, "lastSeq">> {
    const fresh = feed.take(cursor.seq, state.lastSeq);
    const last = fresh.at(-1);
    if (last === undefined) return { lines: await read(state) };
    cursor.skipTo({ seq: last.seq, bytes: last.offset + last.bytes });
    return { lines: fresh.map(({ text }) => text), kinds: [...new Set(fresh.map(({ kind }) => kind))] };
  }

  /** What a snapshot covers is not read at start-up, so a reader may be the first to meet its damage. */
  async function read(state: State): Promise<string[]> {
    try {
      return await cursor.read(logEndOf(state));
    } catch (error) {
      if (error instanceof Damage) await sessions.verify(state);
      throw error;
    }
  }

  let createdAtMs: number | undefined;
  for await (const { beat } of sessions.changes.wakeups(sessionId, signal)) {
    const { state, damage } = await sessions.read(sessionId);
    createdAtMs ??= state.createdAtMs;
    if (state.createdAtMs !== createdAtMs && damage === undefined) throw prunedMeanwhile(sessionId);
    if (afterSeq > state.lastSeq && damage === undefined) {
      const problem = `after_seq is ${afterSeq}, and session ${sessionId} has only ${state.lastSeq} events`;
      throw refusal("CURSOR_AHEAD", problem);
    }
    if (beat && cursor.seq >= state.lastSeq) yield { lines: [], lastSeq: BigInt(cursor.seq) };
    for (let chunk = await next(state); chunk.lines.length > 0; chunk = await next(state)) {
      yield { ...chunk, lastSeq: BigInt(cursor.seq) };
      signal.throwIfAborted();
    }
    if (damage !== undefined) throw new Damage(damage);
    if (!follow || phaseOf(state) === "ended") return;
  }
}

/** A page of a session's synced events, from the end or before a `seq`. */
export async function readEvents(sessions: Sessions, request: ReadEventsRequest): Promise<EventPage> {
  const { state, damage } = await sessions.read(request.sessionId);
  // The part before the damage can still be read, but it must not pass for the log's end.
  const isPastSoundPart = request.beforeSeq === 0n || request.beforeSeq > state.lastSeq + 1;
  if (damage !== undefined && isPastSoundPart) throw new Damage(damage);
  const linesUpTo = createBackwardCursor(
    sessions.folders.pathOf(request.sessionId, eventsFile),
    logEndOf(state),
  );
  try {
    return await readEventPage({ lastSeq: state.lastSeq, linesUpTo }, request);
  } catch (error) {
    if (error instanceof Damage) await sessions.verify(state);
    throw error;
  }
}
