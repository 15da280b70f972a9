import { Code, ConnectError } from "@connectrpc/connect";
import type { Consumer, JsMsg } from "@nats-io/jetstream";
import { systemClock, within } from "../../shared/base/clock.js";
import { messageOf, refusal } from "../../shared/base/errors.js";
import { newId } from "../../shared/base/ids.js";
import { limits } from "../../shared/base/limits.js";
import { apiCodeOf, apiCodes, type Link } from "../../shared/fleet/link.js";
import { nanosOf } from "../../shared/fleet/names.js";
import type { StreamPosition } from "../../shared/fleet/stream-position.js";

/** So many of the largest messages stay under what a server buffers for one client, 64 MiB. */
const batchMessages = 100;

/** A consumer of this reader's own, which the server removes once it is left alone. */
export function openConsumer(link: Link, place: StreamPosition): Promise<Consumer> {
  return addConsumer(link, place).catch((error: unknown) => {
    if (apiCodeOf(error) !== apiCodes.tooManyConsumers) throw error;
    const advice = "raise its max_consumers, or end some readers. What this command has sent still counts";
    throw refusal("LIMIT_EXCEEDED", `${messageOf(error)}; ${advice}`);
  });
}

/** Gives its place to the next reader at once. If that fails, as for want of the permission, it expires. */
export async function closeConsumer(consumer: Consumer): Promise<void> {
  await within(systemClock, limits.fleetPollMs, consumer.delete()).catch(() => {});
}

function addConsumer(link: Link, { stream, subject, from }: StreamPosition): Promise<Consumer> {
  return link.use(async ({ js, manager }) =>
    js.consumers.getConsumerFromInfo(
      await manager.consumers.add(stream, {
        name: newId(8),
        filter_subject: subject,
        deliver_policy: "by_start_sequence",
        opt_start_seq: from,
        ack_policy: "none",
        inactive_threshold: nanosOf(limits.callMs),
        mem_storage: true,
        num_replicas: 1,
      }),
    ),
  );
}

/**
 * A subject's messages, in the stream's order and at the reader's own pace, for ever. An empty batch says
 * that there is nothing more just now, and comes at each poll. After a break, start again.
 */
export async function* tail(
  link: Link,
  place: StreamPosition,
  signal?: AbortSignal,
): AsyncGenerator<JsMsg[]> {
  const consumer = await openConsumer(link, place);
  try {
    yield* batchesOf(link, consumer, signal);
  } finally {
    await closeConsumer(consumer);
  }
}

async function* batchesOf(link: Link, consumer: Consumer, signal?: AbortSignal): AsyncGenerator<JsMsg[]> {
  if ((await consumer.info(true)).num_pending === 0) yield [];
  let delivered = 0;
  for (;;) {
    signal?.throwIfAborted();
    const pull = await link.use(() =>
      consumer.fetch({ max_messages: batchMessages, expires: limits.fleetPollMs }),
    );
    const messages = pull[Symbol.asyncIterator]();
    let batch: JsMsg[] = [];
    let count = 0;
    try {
      for (
        let next = await link.use(() => messages.next());
        !next.done;
        next = await link.use(() => messages.next())
      ) {
        const { deliverySequence, pending } = next.value.info;
        if (deliverySequence !== ++delivered)
          throw new ConnectError("NATS skipped a message", Code.Unavailable);
        batch.push(next.value);
        count++;
        if (pending > 0) continue;
        yield batch;
        batch = [];
      }
    } finally {
      pull.stop();
    }
    if (batch.length > 0) yield batch;
    if (count < batchMessages) yield [];
  }
}
