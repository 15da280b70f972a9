import { limits } from "../../shared/base/limits.js";
import { decodeEventLine } from "../../shared/events/event-line.js";
import type { State } from "../session/state.js";
import { recordsFile } from "../store/session-folders.js";
import type { Sessions } from "../store/sessions.js";
import { cursorOn, logEndOf } from "../store/watch-events.js";
import { applyEvent } from "./apply-event.js";
import { openAttempt, openSession } from "./attempt-spans.js";
import { readAttemptStart } from "./attempt-starts.js";
import type { OpenSpans, SessionFacts } from "./open-spans.js";
import { type SessionTrace, sessionTraceOf } from "./session-trace.js";
import type { Content, Span } from "./span.js";

/** A place in a session's logs, with the spans that are open there. */
interface Place {
  facts: SessionFacts;
  createdAtMs?: number;
  seq: number;
  recordsOffset: number;
  open: OpenSpans;
}

export interface SpanBatch {
  trace: SessionTrace;
  spans: Span[];
  /** How many of the lines it covers. */
  lineCount: number;
  /** Moves on. Without this, the same lines can be given again. */
  acknowledge(): void;
}

/**
 * Gives the spans that some lines of a log end. Open spans are stored nowhere: where they are not in memory, as after
 * a restart, the log is read again from its start.
 */
export function createSpanReader(
  sessions: Pick<Sessions, "read" | "texts" | "folders">,
  content: Content,
): (sessionId: string, lines: string[], stop: AbortSignal) => Promise<SpanBatch> {
  /** The least recently used comes first. */
  const places = new Map<string, Place>();

  function remember(sessionId: string, place: Place): void {
    places.delete(sessionId);
    const [oldest] = places.keys();
    if (oldest !== undefined && places.size >= limits.tracedSessions) places.delete(oldest);
    places.set(sessionId, place);
  }

  async function advance(state: State, place: Place, line: string, ended: Span[]): Promise<void> {
    const event = decodeEventLine(line);
    const step = { ...place.facts, open: place.open, event, ended };
    if (event.attempt > place.open.attemptNumber) {
      const path = sessions.folders.pathOf(state.sessionId, recordsFile);
      const range = { attempt: event.attempt, offset: place.recordsOffset, end: state.recordsBytes };
      const start = await readAttemptStart(path, range);
      place.recordsOffset = start.offset;
      openAttempt(step, start);
    }
    applyEvent(step);
    place.seq = Number(event.seq);
  }

  async function replayTo(state: State, seq: number, stop: AbortSignal): Promise<Place> {
    const trace = sessionTraceOf(state, await sessions.texts.created(state));
    const facts = { trace, content, agent: state.settings.provider ?? "agent" };
    const { createdAtMs } = state;
    const place: Place = { facts, createdAtMs, seq: 0, recordsOffset: 0, open: openSession(state, facts) };
    const cursor = cursorOn(sessions.folders, state.sessionId, 0);
    while (place.seq < seq) {
      stop.throwIfAborted();
      const lines = await cursor.read({ ...logEndOf(state), seq });
      for (const line of lines) await advance(state, place, line, []);
    }
    remember(state.sessionId, place);
    return place;
  }

  return async (sessionId, lines, stop) => {
    const { state } = await sessions.read(sessionId);
    const seq = Number(decodeEventLine(lines[0] ?? "").seq) - 1;
    const known = places.get(sessionId);
    const isThere = known?.seq === seq && known.createdAtMs === state.createdAtMs;
    const before = isThere ? known : await replayTo(state, seq, stop);

    const place = { ...before, open: structuredClone(before.open) };
    const spans: Span[] = [];
    for (const line of lines.slice(0, limits.traceBatchEvents)) await advance(state, place, line, spans);
    for (const { attributes } of spans) attributes["gen_ai.conversation.id"] = sessionId;
    return {
      trace: place.facts.trace,
      spans,
      lineCount: place.seq - seq,
      acknowledge(): void {
        const hasEnded = place.open.session === undefined && place.open.attempt === undefined;
        if (hasEnded) places.delete(sessionId);
        else remember(sessionId, place);
      },
    };
  };
}
