import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { type Clock, sleep } from "../../shared/base/clock.js";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { backoffMs } from "../../shared/base/retry.js";
import { phaseOf } from "../session/queries.js";
import type { State } from "../session/state.js";
import type { EventCursor } from "../store/event-cursor.js";
import type { History } from "../store/index/history.js";
import type { InputOf } from "../store/index/protocol.js";
import type { Sessions } from "../store/sessions.js";
import { cursorOn, logEndOf } from "../store/watch-events.js";

/** A delivery that was not acknowledged. */
export class Undelivered extends Error {
  constructor(
    message: string,
    /** `refused`: the receiver said no, so it is tried again slowly. `retryAfterMs`: the pause that it asked for. */
    readonly advice: { refused?: boolean; retryAfterMs?: number } = {},
  ) {
    super(message);
  }
}

export interface RelayOptions {
  sessions: Sessions;
  history: History;
  clock: Clock;
  log: Logger;
  /** Names the cursor's file in each session's folder. */
  name: string;
  /** A session that ended before this time is left out, until it is resumed. */
  sinceMs?: number;
  /** Why a session that is not all sent cannot be removed. */
  unsentReason?: string;
  /** Delivers some or all of the lines, from the first on, and says how many were acknowledged. */
  deliver(sessionId: string, lines: string[], signal: AbortSignal): Promise<number>;
}

/** One more cursor on every session's log, which sends each line on, in order and at least once. */
export interface Relay {
  readonly name: string;
  readonly unsentReason: string;
  status(): {
    lagEvents: number;
    idle: boolean;
    stalled: { sessionId: string; error: string; refused: boolean }[];
  };
  /** Whether a session that is not stalled has events to send. */
  isSending(): boolean;
  /** Whether all of a session's events have been acknowledged. */
  hasSent(sessionId: string, lastSeq: bigint): Promise<boolean>;
  stop(): void;
}

interface Backlog {
  acked: number;
  /** The cursor's file is behind `acked`, as on a full disk. */
  unsaved?: boolean;
  lastSeq: number;
  cursor?: EventCursor;
  failures: number;
  stall?: { error: string; refused: boolean };
  /** It is waiting for its turn, being sent, or backing off. */
  scheduled: boolean;
}

/** Each failure in a row halves the batch, this many times at most. */
const halvings = 6;

export function startRelay(options: RelayOptions): Relay {
  const { sessions, history, clock, log, name, sinceMs, deliver } = options;
  const { folders } = sessions;
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const backlogs = new Map<string, Backlog>();
  /** Sessions take turns a batch at a time, and hold no lines in between, so an outage costs no memory. */
  const waiting = new Set<string>();
  let sending = 0;
  let scanning = true;

  async function ackedOf(id: string): Promise<number> {
    return backlogs.get(id)?.acked ?? folders.readCursor(id, name);
  }

  function isLeftOut(state: State | undefined): boolean {
    if (sinceMs === undefined || state === undefined || phaseOf(state) !== "ended") return false;
    return (state.attempt?.end?.atMs ?? 0) < sinceMs;
  }

  async function updateBacklog(id: string): Promise<void> {
    const saved = await ackedOf(id);
    const state = (await sessions.find(id))?.state;
    // A session that is being sent goes out whole, even if the clock has been set back since.
    if (!backlogs.has(id) && isLeftOut(state)) return;
    const lastSeq = state?.lastSeq ?? 0;
    // A cursor past the log's end is wrong, and to trust it would skip the events that come next.
    const acked = saved > lastSeq ? 0 : saved;
    const backlog: Backlog = backlogs.get(id) ?? { acked, lastSeq, failures: 0, scheduled: false };
    backlog.lastSeq = lastSeq;
    if (backlog.scheduled) return;
    const needed = backlog.acked < lastSeq || backlog.unsaved || sessions.queue.states.has(id);
    if (needed && sessions.has(id)) backlogs.set(id, backlog);
    else backlogs.delete(id);
    if (backlog.acked >= lastSeq) return;
    backlog.scheduled = true;
    waiting.add(id);
    pump();
  }

  function pump(): void {
    for (const id of waiting) {
      if (sending >= limits.forwardConcurrency || stopping.signal.aborted) return;
      waiting.delete(id);
      const backlog = backlogs.get(id);
      if (backlog) void takeTurn(id, backlog);
    }
  }

  async function takeTurn(id: string, backlog: Backlog): Promise<void> {
    sending++;
    const pauseMs = await sendBatch(id, backlog).then(
      () => 0,
      (error: unknown) => pauseAfter(id, backlog, error),
    );
    sending--;
    pump();
    if (pauseMs > 0) await sleep(clock, pauseMs, stopping.signal);
    backlog.scheduled = false;
    checkSession(id);
  }

  async function sendBatch(id: string, backlog: Backlog): Promise<void> {
    if (backlog.cursor?.seq !== backlog.acked) backlog.cursor = cursorOn(folders, id, backlog.acked);
    // Small batches make an outage cheap, and get past a receiver that meets a large one by hanging up.
    const batchBytes = limits.forwardBatchBytes >> Math.min(backlog.failures, halvings);
    let lines = await backlog.cursor.read(logEndOf((await sessions.read(id)).state), batchBytes);
    while (lines.length > 0) {
      const count = await deliver(id, lines, stopping.signal);
      lines = lines.slice(count);
      backlog.acked += count;
      backlog.failures = 0;
      backlog.stall = undefined;
      try {
        await folders.writeCursor(id, name, backlog.acked);
        backlog.unsaved = false;
      } catch {
        // The lines are then sent again after a restart, and the receiver drops them.
        backlog.unsaved = true;
      }
    }
  }

  function pauseAfter(id: string, backlog: Backlog, error: unknown): number {
    const { refused = false, retryAfterMs = 0 } =
      error instanceof Undelivered ? error.advice : { refused: true };
    const stall = { error: messageOf(error), refused };
    if (stall.error !== backlog.stall?.error && !stopping.signal.aborted) {
      log.warn({ session_id: id, relay: name, cause: stall.error }, "events were not delivered");
    }
    backlog.stall = stall;
    const ownMs = refused
      ? limits.forwardStalledMs
      : backoffMs(backlog.failures++, limits.forwardBackoffMaxMs);
    return Math.max(ownMs, Math.min(retryAfterMs, limits.forwardRetryAfterMaxMs));
  }

  function checkSession(id: string): Promise<void> | undefined {
    if (stopping.signal.aborted) return undefined;
    return updateBacklog(id).catch((error: unknown) => {
      log.error({ session_id: id, relay: name, cause: messageOf(error) }, "a session could not be read");
    });
  }

  /** Finds what was not sent before this start. The index reads the ended sessions' cursors, in its own process. */
  async function scan(): Promise<void> {
    const inMemory = [...sessions.resident()].map(({ sessionId }) => sessionId);
    for (const id of [...inMemory, ...sessions.damaged.keys()]) await checkSession(id);
    let afterId: string | undefined = "";
    while (afterId !== undefined && !stopping.signal.aborted) {
      const query: InputOf<"unsent"> = { cursorName: name, afterId, sinceMs };
      try {
        const { output } = await history.ask("unsent", () => query, { signal: stopping.signal });
        for (const id of output.sessionIds) await checkSession(id);
        afterId = output.lastId;
      } catch (error) {
        if (stopping.signal.aborted) return;
        log.error({ relay: name, cause: messageOf(error) }, "ended sessions could not be listed");
        await sleep(clock, limits.forwardStalledMs, stopping.signal);
      }
    }
    scanning = false;
  }

  const stopListening = sessions.changes.listen(undefined, checkSession);
  void scan();

  return {
    name,
    unsentReason: options.unsentReason ?? "not all of its events have been forwarded",
    status() {
      const lagEvents = [...backlogs.values()].reduce(
        (sum, { acked, lastSeq }) => sum + Math.max(0, lastSeq - acked),
        0,
      );
      const stalled = [...backlogs].flatMap(([sessionId, { stall }]) =>
        stall ? { sessionId, ...stall } : [],
      );
      return { lagEvents, idle: lagEvents === 0 && !scanning, stalled };
    },
    isSending: () => [...backlogs.values()].some(({ acked, lastSeq, stall }) => acked < lastSeq && !stall),
    async hasSent(id: string, lastSeq: bigint): Promise<boolean> {
      if (BigInt(await ackedOf(id)) === lastSeq) return true;
      return !backlogs.has(id) && isLeftOut((await sessions.find(id))?.state);
    },
    stop(): void {
      stopListening();
      stopping.abort();
    },
  };
}
