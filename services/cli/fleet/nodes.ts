import { durationMs, timestampFromMs } from "@bufbuild/protobuf/wkt";
import type { FleetNode } from "../../../gen/jaah/runtime/v1/fleet_pb.js";
import { systemClock } from "../../shared/base/clock.js";
import type { Board } from "../../shared/fleet/board.js";
import { buckets, streamOfBucket } from "../../shared/fleet/names.js";
import { closeConsumer, openConsumer } from "./tail.js";

export interface Nodes {
  get(name: string): Promise<FleetNode | undefined>;
  /** By name. */
  list(): Promise<FleetNode[]>;
}

export function createNodes({ link, nodes }: Board): Nodes {
  /** The server's time less this process's monotonic time. */
  let offsetMs: Promise<number> | undefined;

  /** NATS tells its time in one place: when it made a consumer. */
  async function measureOffset(): Promise<number> {
    const place = { stream: streamOfBucket(buckets.nodes), subject: `$KV.${buckets.nodes}.>`, from: 1 };
    const consumer = await openConsumer(link, place);
    const measuredMs = Date.parse((await consumer.info(true)).created) - systemClock.monotonicMs();
    await closeConsumer(consumer);
    return measuredMs;
  }

  /** Heartbeats carry the server's time, so a clock that runs ahead here must not make a node look silent. */
  async function hasPassed(serverMs: number): Promise<boolean> {
    if (systemClock.now() < serverMs) return false;
    offsetMs ??= measureOffset().catch((error: unknown) => {
      offsetMs = undefined;
      throw error;
    });
    const askedAtMs = systemClock.monotonicMs();
    return askedAtMs + (await offsetMs) >= serverMs;
  }

  async function get(name: string): Promise<FleetNode | undefined> {
    const { value: node, writtenAtMs } = await nodes.get(name);
    if (node?.unreachableAfter === undefined) return undefined;
    const heardForMs = durationMs(node.unreachableAfter);
    const reachable = !node.stopped && heardForMs > 0 && !(await hasPassed(writtenAtMs + heardForMs));
    return { ...node, seenAt: timestampFromMs(writtenAtMs), reachable };
  }

  return {
    get,
    list: async () =>
      (await Promise.all((await nodes.keys("*")).sort().map(get))).flatMap((node) => node ?? []),
  };
}
