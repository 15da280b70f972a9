import type { Consumer, JsMsg } from "@nats-io/jetstream";
import { sleep, within } from "../../shared/base/clock.js";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { backoffMs } from "../../shared/base/retry.js";
import { bindConsumer, type QueueConsumer } from "./consumers.js";
import type { Member } from "./member.js";

export interface WorkQueue extends QueueConsumer {
  /** Stop once a pull has brought nothing. */
  untilEmpty?: boolean;
  /** Resolves when the node has room for a message. */
  ready?(): Promise<void>;
  /** Hears that pulls start anew, as after an outage. Deliveries may have been lost since the last one. */
  onBound?(): void;
  /** Runs before `take`, and the next pull waits for it. Without it that pull waits for `take`, for a short time. */
  admit?(message: JsMsg): Promise<void>;
  /** True acknowledges the message. False hands it back at once, and an error after a pause. */
  take(message: JsMsg): Promise<boolean>;
}

/** The heartbeats show a pull that a new leader knows nothing of. */
const pull = { expires: 10 * limits.fleetPollMs, idle_heartbeat: limits.fleetPollMs };

/** Takes a queue's messages, through any outage, until the service stops. A slow one holds up no other. */
export async function serveQueue(member: Member, queue: WorkQueue): Promise<void> {
  const { clock, log, board, stopping, heartbeatMs } = member;
  let consumer: Consumer | undefined;
  let failures = 0;

  async function take(message: JsMsg): Promise<void> {
    // A launch may take as long as git does.
    const busy = setInterval(() => void tell(() => message.working()), heartbeatMs);
    try {
      const isDone = await queue.take(message);
      await tell(() => (isDone ? message.ack() : message.nak()));
    } catch (error) {
      log.warn({ subject: message.subject, cause: messageOf(error) }, "a call will be tried again");
      await tell(() => message.nak(heartbeatMs));
    } finally {
      clearInterval(busy);
    }
  }

  while (!stopping.aborted) {
    const pausedAtMs = clock.monotonicMs();
    await queue.ready?.();
    await member.joined();
    if (stopping.aborted) return;
    try {
      // It may have expired while the node had no room.
      if (consumer === undefined || clock.monotonicMs() - pausedAtMs > heartbeatMs) {
        consumer = await bindConsumer(member, queue);
        queue.onBound?.();
      }
      const bound = consumer;
      const message = await board.link.use(() => bound.next(pull));
      if (message === null && queue.untilEmpty) return;
      if (message) {
        await queue.admit?.(message);
        const taken = take(message);
        if (queue.admit === undefined) await within(clock, limits.fleetCallMs, taken);
      }
      failures = 0;
    } catch (error) {
      consumer = undefined;
      log.debug({ subject: queue.subject, cause: messageOf(error) }, "a pull failed");
      await sleep(clock, backoffMs(failures++), stopping);
    }
  }
}

/** On a connection that has closed it throws. NATS then delivers the message again. */
function tell(send: () => void): Promise<void> {
  return Promise.resolve()
    .then(send)
    .catch(() => {});
}
