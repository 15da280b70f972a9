import { sleep } from "../../shared/base/clock.js";
import { limits } from "../../shared/base/limits.js";
import { anyNode, serves } from "../../shared/fleet/labels.js";
import { launchAddressOf } from "../../shared/fleet/names.js";
import { launchConsumer } from "./consumers.js";
import type { Member } from "./member.js";
import { serveQueue, type WorkQueue } from "./work-queue.js";

/**
 * Pulls from each queue whose labels the node has, so no launch waits behind one that is for other nodes.
 * The sets of labels that it satisfies are too many to pull from them all, so it looks which have launches.
 */
export async function serveLaunchQueues(
  member: Member,
  taker: Pick<WorkQueue, "ready" | "take">,
): Promise<void> {
  const { clock, board, labels, stopping } = member;
  const served = new Set<string>();

  function serve(queue: string): void {
    if (served.has(queue) || !serves(labels, queue)) return;
    served.add(queue);
    void serveQueue(member, {
      ...taker,
      ...launchConsumer(queue),
      untilEmpty: queue !== anyNode,
    }).then(() => served.delete(queue));
  }

  serve(anyNode);
  while (!stopping.aborted) {
    await taker.ready?.();
    await member.joined();
    for (const subject of await board.launchSubjects().catch(() => [])) serve(launchAddressOf(subject).queue);
    await sleep(clock, Math.min(limits.fleetPollMs, member.heartbeatMs), stopping);
  }
}
