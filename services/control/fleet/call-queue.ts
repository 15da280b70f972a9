// A node's calls share one subject, and are carried out in the stream's order for each session. Deliveries cannot
// give that order: after a crash or an outage NATS hands out new calls at once, and those that were in hand only
// later. But a work queue holds just the calls that are not done, so the node reads the earlier ones from it.
import type { JsMsg } from "@nats-io/jetstream";
import { type FleetCall, FleetCallSchema } from "../../../gen/jaah/runtime/v1/fleet_pb.js";
import { sleep } from "../../shared/base/clock.js";
import { messageOf, refusal } from "../../shared/base/errors.js";
import { sessionOfRequest } from "../../shared/base/ids.js";
import { stringAt } from "../../shared/base/json.js";
import { skipUnreadable, unpackMessage } from "../../shared/fleet/parts.js";
import { firstAt } from "../../shared/fleet/stream-position.js";
import type { Locks } from "../store/locks.js";
import type { Calls, Envelope } from "./calls.js";
import { callsConsumer } from "./consumers.js";
import type { Member } from "./member.js";
import { serveQueue } from "./work-queue.js";

interface StoredCall extends Envelope {
  data: Uint8Array;
  /** Its `call_id`, which outlives a body in parts. */
  messageId?: string;
}

/** What is known since pulls last started anew. A stream may have been made again by then, with other numbers. */
interface Round {
  /** Every call up to this one has been put in its lane. */
  admittedSeq: number;
  /** By sequence number, until their delivery takes them. False if a later round has to see to it. */
  outcomes: Map<number, Promise<boolean>>;
}

export function serveCalls(member: Member, calls: Calls, lanes: Locks): Promise<void> {
  const { clock, log, board, heartbeatMs, stopping } = member;
  const queue = callsConsumer(member.name);
  let round: Round = { admittedSeq: 0, outcomes: new Map() };
  const isCurrent = (own: Round): boolean => own === round && !stopping.aborted;

  /** Tries until it is done, so that no later call for its session overtakes it. */
  async function performInTurn(own: Round, call: FleetCall, stored: StoredCall): Promise<boolean> {
    for (let tries = 0; isCurrent(own); tries++) {
      try {
        // It may have passed its retention, or been purged.
        if (tries > 0 && (await firstAt(board.link, { ...queue, from: stored.seq }))?.seq !== stored.seq)
          return true;
        await calls.perform(call, { ...stored, redelivered: stored.redelivered || tries > 0 });
        if (tries > 0) for (const kind of ["disk", "sessionFiles"] as const) member.problems.clear(kind);
        return true;
      } catch (error) {
        log.warn({ subject: queue.subject, cause: messageOf(error) }, "a call will be tried again");
        await sleep(clock, heartbeatMs, stopping);
      }
    }
    return false;
  }

  async function enqueue(stored: StoredCall): Promise<void> {
    const own = round;
    const call = await unpackMessage(board.link, FleetCallSchema, stored.data).catch(skipUnreadable);
    if (call === undefined) {
      log.warn({ subject: queue.subject }, "an unreadable call was dropped");
      const failure = refusal("INVALID_REQUEST", "the call is unreadable, or its parts have left NATS");
      await calls.refuse(failure, { callId: stored.messageId });
    }
    const outcome = call
      ? lanes.hold(laneOf(call), () => performInTurn(own, call, stored))
      : Promise.resolve(true);
    own.outcomes.set(stored.seq, outcome);
    own.admittedSeq = Math.max(own.admittedSeq, stored.seq);
  }

  async function admit({ seq, time, data, headers, redelivered }: JsMsg): Promise<void> {
    while (round.admittedSeq + 1 < seq) {
      const earlier = await firstAt(board.link, { ...queue, from: round.admittedSeq + 1 });
      if (earlier === null || earlier.seq >= seq) break;
      const messageId = earlier.header?.get("Nats-Msg-Id");
      await enqueue({
        seq: earlier.seq,
        time: earlier.time,
        data: earlier.data,
        messageId,
        redelivered: true,
      });
    }
    if (round.outcomes.has(seq)) return;
    await enqueue({ seq, time, data, messageId: headers?.get("Nats-Msg-Id"), redelivered });
  }

  return serveQueue(member, {
    ...queue,
    admit,
    onBound(): void {
      round = { admittedSeq: 0, outcomes: new Map() };
    },
    async take({ seq }: JsMsg): Promise<boolean> {
      const { outcomes } = round;
      const isDone = await outcomes.get(seq);
      outcomes.delete(seq);
      return isDone === true;
    },
  });
}

/** A pull only reads, and is repeated while it waits, so it stays out of its session's way. */
function laneOf({ request }: FleetCall): string {
  if (request.case === "pull") return `pull ${request.value.streamId}`;
  if (request.case === "startSession") return request.value.launch?.sessionId ?? "";
  if (request.case === "answerRequest") return sessionOfRequest(request.value.requestId);
  return stringAt(request.value, "sessionId") ?? "";
}
