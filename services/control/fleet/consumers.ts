// The durable consumers of the work queues. A queue keeps its messages when NATS removes one, so they may expire.
import { createHash } from "node:crypto";
import type { Consumer, ConsumerConfig, ConsumerInfo } from "@nats-io/jetstream";
import { messageOf, reasonOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { anyNode } from "../../shared/fleet/labels.js";
import { apiCodeOf, apiCodes } from "../../shared/fleet/link.js";
import { nanosOf, streams, subjectOf } from "../../shared/fleet/names.js";
import type { Member } from "./member.js";
import type { ProblemKind } from "./problems.js";

export interface QueueConsumer {
  stream: string;
  /** All nodes that serve the subject share it. */
  consumer: string;
  subject: string;
  /** What it means for the node if NATS refuses the consumer. */
  problem: ProblemKind;
}

export function callsConsumer(node: string): QueueConsumer {
  return {
    stream: streams.calls,
    consumer: node,
    subject: subjectOf("calls", node),
    problem: "callsConsumer",
  };
}

export function launchConsumer(queue: string): QueueConsumer {
  return {
    stream: streams.launches,
    consumer: queue === anyNode ? queue : createHash("sha256").update(queue).digest("hex").slice(0, 16),
    subject: subjectOf("launches", queue, "*"),
    problem: "launchConsumer",
  };
}

/** Before each heartbeat. A refusal becomes a problem that the heartbeat reports, and any other failure stops it. */
export async function checkCallsConsumer(member: Member): Promise<void> {
  await bindConsumer(member, callsConsumer(member.name)).catch((error: unknown) => {
    if (!isRefusal(error)) throw error;
  });
}

export async function bindConsumer(member: Member, queue: QueueConsumer): Promise<Consumer> {
  try {
    const info = await ensureConsumer(member, queue);
    // There are many launch queues, and one that works says nothing of the others.
    if (queue.problem === "callsConsumer") member.problems.clear(queue.problem);
    return await member.board.link.use(async ({ js }) => js.consumers.getConsumerFromInfo(info));
  } catch (error) {
    if (isRefusal(error)) member.problems.raise(queue.problem, messageOf(error));
    if (apiCodeOf(error) === apiCodes.tooManyConsumers) await expireAbandoned(member, queue.stream);
    throw error;
  }
}

/** NATS has said no, and will again until something changes there. */
function isRefusal(error: unknown): boolean {
  return apiCodeOf(error) === apiCodes.tooManyConsumers || reasonOf(error) === "FLEET_DENIED";
}

function expiryOf({ heartbeatMs }: Member): Pick<ConsumerConfig, "inactive_threshold"> {
  return { inactive_threshold: nanosOf(heartbeatMs * limits.fleetConsumerHeartbeats) };
}

async function ensureConsumer(member: Member, queue: QueueConsumer): Promise<ConsumerInfo> {
  const { link } = member.board;
  const found = await link
    .use(({ manager }) => manager.consumers.info(queue.stream, queue.consumer))
    .catch((error: unknown) => {
      if (apiCodeOf(error) !== apiCodes.noConsumer) throw error;
    });
  // Release 0.1.0 made them for ever, and had calls delivered one at a time. Without a number NATS takes its default.
  if (found?.config.inactive_threshold && found.config.max_ack_pending !== 1) return found;
  const config = {
    durable_name: queue.consumer,
    filter_subject: queue.subject,
    ack_policy: "explicit",
    ack_wait: nanosOf(member.heartbeatMs * limits.fleetMissedHeartbeats),
    ...expiryOf(member),
  } as const;
  return link.use(({ manager }) =>
    found
      ? manager.consumers.update(queue.stream, queue.consumer, { ...config, max_ack_pending: undefined })
      : manager.consumers.add(queue.stream, config),
  );
}

/** Lets the consumers expire that nodes of release 0.1.0 have left. Such a node makes its own again if it returns. */
async function expireAbandoned(member: Member, stream: string): Promise<void> {
  await member.board.link
    .use(async ({ manager }) => {
      for await (const { name, config, num_waiting } of manager.consumers.list(stream)) {
        if (config.inactive_threshold || num_waiting > 0) continue;
        await manager.consumers.update(stream, name, expiryOf(member));
      }
    })
    .catch((error: unknown) =>
      member.log.warn({ cause: messageOf(error) }, "old consumers were not given an expiry"),
    );
}
