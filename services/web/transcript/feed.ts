// Keeps a window on a session's log: it follows the end, and pages where the reader goes.
import type { Event } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { limits } from "../../shared/base/limits.js";
import { repeat, retrying } from "../api/repeat.js";
import { whileVisible, withStreamSlot } from "../api/stream-slots.js";
import type { Store } from "../state/store.js";
import { createLogWindow } from "./log-window.js";
import { readAfter, readBefore } from "./read-log.js";
import type { Row } from "./rows.js";

export interface FeedView {
  rows: Row[];
  hasEarlier: boolean;
  /** The window stops short of the log's end, and does not follow it. */
  hasLater: boolean;
  loadEarlier(): void;
  loadLater(): void;
}

export interface FeedOptions {
  sessionId: string;
  /** Open around this `seq`, and not at the end. */
  atSeq?: bigint;
  signal: AbortSignal;
  show: Store<FeedView>["set"];
  /** While the reader is elsewhere, a full window stops following and drops nothing. */
  isReaderAtEnd(): boolean;
  onNews(events: Event[]): void;
  onError(error: unknown): void;
}

/** A flood is drawn at this pace. */
const drawMs = 40;

export async function openFeed(options: FeedOptions): Promise<void> {
  const { sessionId, atSeq, signal, onError } = options;
  const first = await readBefore(sessionId, atSeq ?? 0n, signal);
  const log = createLogWindow(first.lastSeq);
  log.prepend(first.events);
  let { hasEarlier } = first;
  let following: AbortController | undefined;
  let isPaging = false;
  let drawing: ReturnType<typeof setTimeout> | undefined;

  function draw(): void {
    clearTimeout(drawing);
    drawing = undefined;
    const hasLater = following === undefined;
    if (!signal.aborted) options.show({ rows: log.rows(), hasEarlier, hasLater, loadEarlier, loadLater });
  }

  function dropStart(): void {
    log.trim("start");
    hasEarlier = true;
  }

  function stopFollowing(): void {
    following?.abort();
    following = undefined;
  }

  async function stream(streamSignal: AbortSignal, follow: boolean): Promise<void> {
    for await (const events of readAfter({ sessionId, afterSeq: log.lastSeq(), follow }, streamSignal)) {
      log.append(events);
      options.onNews(events);
      if (log.isFull() && options.isReaderAtEnd()) dropStart();
      else if (log.isFull()) stopFollowing();
      drawing ??= setTimeout(draw, drawMs);
    }
  }

  /** A stream ends with its run, and the next round sees a resume. */
  function follow(): void {
    following = new AbortController();
    whileVisible(AbortSignal.any([signal, following.signal]), (visible) => {
      const round = (): Promise<void> => withStreamSlot((hasSlot) => stream(visible, hasSlot));
      void repeat(round, { signal: visible, everyMs: limits.consolePollMs / 2, onError });
    });
  }

  async function readEarlier(): Promise<void> {
    const beforeSeq = log.firstSeq();
    const page = await readBefore(sessionId, beforeSeq, signal);
    if (beforeSeq !== log.firstSeq()) return;
    log.prepend(page.events);
    hasEarlier = page.hasEarlier;
    if (!log.isFull()) return;
    stopFollowing();
    log.trim("end");
  }

  async function readLater(): Promise<void> {
    const untilSeq = log.lastSeq() + BigInt(limits.consoleEvents);
    for await (const events of readAfter({ sessionId, afterSeq: log.lastSeq() }, signal)) {
      log.append(events.filter(({ seq }) => seq <= untilSeq));
      if (log.isFull()) dropStart();
      if (log.lastSeq() >= untilSeq) return;
    }
    follow();
  }

  async function page(read: () => Promise<void>): Promise<void> {
    if (isPaging) return;
    isPaging = true;
    await retrying(read, signal).catch(onError);
    isPaging = false;
    draw();
  }

  const loadEarlier = (): void => void (hasEarlier && page(readEarlier));
  const loadLater = (): void => void (following === undefined && page(readLater));

  if (atSeq === undefined) follow();
  else await retrying(readLater, signal);
  draw();
}
