import type { MsgHdrs } from "@nats-io/transport-node";
import type {
  ReadEventsRequest,
  WatchEventsRequest,
} from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { kindOfLine } from "../../shared/events/event-line.js";
import type { Link } from "../../shared/fleet/link.js";
import { streams, subjectOf } from "../../shared/fleet/names.js";
import { skipUnreadable, unpack } from "../../shared/fleet/parts.js";
import { firstAt, type StreamPosition } from "../../shared/fleet/stream-position.js";
import { type EventPage, inWindows, readEventPage } from "../../shared/listing/event-pages.js";
import { type FleetView, isHeardFrom, requireSession } from "./sessions.js";
import { tail } from "./tail.js";

const window = limits.fleetWindowEvents;

/** A session's lines after a `seq`, each once and in order, however the stream repeats or shuffles them. */
export async function* watchLines(
  fleet: FleetView,
  { sessionId, afterSeq, follow }: Pick<WatchEventsRequest, "sessionId" | "afterSeq" | "follow">,
  signal?: AbortSignal,
): AsyncGenerator<{ lines: string[]; lastSeq: bigint }> {
  const { link } = fleet;
  let { session, record } = await requireSession(fleet, sessionId);
  const endSeq = session.lastSeq;
  if (afterSeq > endSeq) {
    throw refusal(
      "CURSOR_AHEAD",
      `after_seq is ${afterSeq}, and session ${sessionId} has only ${endSeq} events`,
    );
  }
  let seq = Number(afterSeq);
  const isDone = (): boolean =>
    follow ? session.state === SessionState.ENDED && seq >= session.lastSeq : seq >= endSeq;
  if (isDone()) return;

  const early = new Map<number, Uint8Array>();
  const expired = (goneUpTo: number | bigint): Error =>
    refusal(
      "EVENTS_EXPIRED",
      `NATS no longer has events ${seq + 1} to ${goneUpTo} of session ${sessionId}; ` +
        `read them on node ${session.node}, or go on with --after ${goneUpTo}`,
    );
  const place = await seek(link, subjectOf("events", sessionId), seq);
  for await (const messages of tail(link, { ...place }, signal)) {
    for (const { headers, data, seq: stored } of messages) {
      if (seqOf(headers) > seq) early.set(seqOf(headers), data);
      place.from = stored + 1;
    }
    const lines: string[] = [];
    for (let body = early.get(seq + 1); body; body = early.get(seq + 1)) {
      const line = await unpack(link, body).catch(skipUnreadable);
      if (line === undefined && lines.length === 0) throw expired(seq + 1);
      if (line === undefined) break;
      lines.push(line.toString());
      early.delete(++seq);
      if (line.length > body.length) yield { lines: lines.splice(0), lastSeq: BigInt(seq) };
    }
    const lastLine = lines.at(-1);
    const mayHaveEnded = lastLine !== undefined && kindOfLine(lastLine) === "session_end";
    if (lines.length > 0) yield { lines, lastSeq: BigInt(seq) };
    // A node sends nothing more than a window past an event that NATS has not stored.
    if (!early.has(seq + 1) && Math.max(...early.keys()) > seq + window)
      throw expired(Math.min(...early.keys()) - 1);
    if (messages.length === 0 || (follow && mayHaveEnded)) await lookAgain();
    if (isDone()) return;
    if (messages.length === 0) await refuseEndlessWait();
  }

  async function lookAgain(): Promise<void> {
    const before = session.state;
    ({ session, record } = await requireSession(fleet, sessionId));
    if (session.state === SessionState.UNREACHABLE && before !== session.state)
      fleet.onUnreachable?.(session);
  }

  async function refuseEndlessWait(): Promise<void> {
    const lost = seq < record.publishedSeq;
    // An ended session never shows as unreachable, so its follower would wait with no word.
    const mayWait = follow && session.state !== SessionState.ENDED;
    const silent = !mayWait && !isHeardFrom(record, await fleet.roster.get(session.node ?? ""));
    if (!(lost || silent) || (await firstAt(link, place))) return;
    if (lost) throw expired(Math.min(Number(record.publishedSeq) + 1, ...early.keys()) - 1);
    throw refusal("NODE_UNREACHABLE", `node ${session.node} fell silent before it had sent event ${seq + 1}`);
  }
}

/** It reads from NATS, so it works while the session's node is away, and for a node of any release. */
export async function readEvents(fleet: FleetView, request: ReadEventsRequest): Promise<EventPage> {
  const { sessionId } = request;
  const { session, record } = await requireSession(fleet, sessionId);
  const isCutOff = session.state === SessionState.UNREACHABLE && request.beforeSeq === 0n;
  const subject = subjectOf("events", sessionId);
  const oldest = await firstAt(fleet.link, { stream: streams.events, subject, from: 1 });
  const linesUpTo = inWindows(
    (afterSeq, signal) => watchLines(fleet, { sessionId, afterSeq, follow: false }, signal),
    seqOf(oldest?.header) || 1,
  );
  return readEventPage(
    { lastSeq: Number(isCutOff ? record.publishedSeq : session.lastSeq), linesUpTo },
    request,
  );
}

/** The message id is `<session_id>:<seq>`. A message without one counts as a repeat. */
function seqOf(headers: MsgHdrs | undefined): number {
  return Number(headers?.get("Nats-Msg-Id").split(":")[1]) || 0;
}

/** A place in the stream that is before all events past a `seq` and near them, by bisection. */
async function seek(link: Link, subject: string, afterSeq: number): Promise<StreamPosition> {
  const place = { stream: streams.events, subject, from: 1 };
  if (afterSeq <= 2 * window) return place;
  let high = (await link.use(({ manager }) => manager.streams.info(place.stream))).state.last_seq;
  while (high - place.from > window) {
    const middle = Math.floor((place.from + high) / 2);
    const found = await firstAt(link, { ...place, from: middle });
    if (found && seqOf(found.header) <= afterSeq - window) place.from = found.seq;
    else high = middle;
  }
  return place;
}
