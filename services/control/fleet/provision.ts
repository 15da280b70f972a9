import { durationMs } from "@bufbuild/protobuf/wkt";
import type { StreamConfig, StreamInfo } from "@nats-io/jetstream";
import type { FleetConfig } from "../../../gen/jaah/store/v1/config_pb.js";
import { limits } from "../../shared/base/limits.js";
import { apiCodeOf, apiCodes, type Nats } from "../../shared/fleet/link.js";
import { buckets, nanosOf, streamOfBucket, streams, subjectOf } from "../../shared/fleet/names.js";
import type { Member } from "./member.js";
import { capEvents, largestCap, provisional, shareOf } from "./size-caps.js";

type Settings = Partial<StreamConfig>;
type Make = (nats: Nats, cap: Pick<Settings, "max_bytes">) => Promise<unknown>;

const workQueue = { retention: "workqueue", discard: "new", max_msgs: limits.queuedSessions } as const;

const shapes: Record<keyof typeof streams, Settings> = {
  events: { subjects: [subjectOf("events", "*")], ...provisional },
  launches: { subjects: [subjectOf("launches", "*", "*")], ...workQueue },
  calls: { subjects: [subjectOf("calls", "*")], ...workQueue },
  parts: { subjects: [subjectOf("parts", ">")], max_msgs_per_subject: 1 },
};

/** Caps, as shares of that of the events. Large events fill the parts; the rest get theirs only if the account requires one. */
const shares = {
  parts: 1 / 2,
  launches: 1 / 8,
  calls: 1 / 8,
  sessions: 1 / 4,
  requests: 1 / 8,
  replies: 1 / 2,
  nodes: 1 / 32,
};

/** NATS's own default, which may not exceed a stream's retention. */
const duplicateWindowMs = 120_000;

/**
 * Makes the streams and buckets that are missing. Those that exist get the replicas, the retention and the size that
 * the settings name, and keep the rest. Gives the retention in force.
 */
export async function provision({ board: { link }, log }: Member, config: FleetConfig): Promise<number> {
  const { replicas, retention, maxBytes } = config;
  const keeping = (ms: number): Settings => ({
    max_age: nanosOf(ms),
    duplicate_window: nanosOf(Math.min(ms, duplicateWindowMs)),
  });
  const retentionMs = retention ? durationMs(retention) : limits.fleetRetentionMs;
  const named = { ...(replicas && { num_replicas: replicas }), ...(retention && keeping(retentionMs)) };
  let shortestMs = Number.POSITIVE_INFINITY;

  const infoOf = (name: string): Promise<StreamInfo> => link.use(({ manager }) => manager.streams.info(name));

  /** Makes or changes a stream, with a cap if the account insists. */
  async function apply(make: Make, capBytes: number): Promise<void> {
    await link
      .use((nats) => make(nats, {}))
      .catch((error: unknown) => {
        if (apiCodeOf(error) !== apiCodes.capRequired) throw error;
        return largestCap(capBytes, (max_bytes) => link.use((nats) => make(nats, { max_bytes })));
      });
  }

  async function findOrMake(name: string, make: Make, capBytes: number): Promise<StreamInfo> {
    return infoOf(name).catch(async (error: unknown) => {
      if (apiCodeOf(error) !== apiCodes.noStream) throw error;
      await apply(make, capBytes);
      return infoOf(name);
    });
  }

  async function applySettings({ config: found }: StreamInfo, capBytes: number): Promise<void> {
    const differs = Object.entries(named).some(([key, value]) => found[key as keyof StreamConfig] !== value);
    if (differs)
      await apply(({ manager }, cap) => manager.streams.update(found.name, { ...named, ...cap }), capBytes);
    const keptMs = retention ? retentionMs : found.max_age / nanosOf(1);
    shortestMs = Math.min(shortestMs, keptMs || shortestMs);
  }

  function streamOf(kind: keyof typeof streams, capBytes: number): Promise<StreamInfo> {
    const shape = { ...shapes[kind], ...keeping(retentionMs), ...named, name: streams[kind] };
    return findOrMake(shape.name, ({ manager }, cap) => manager.streams.add({ ...shape, ...cap }), capBytes);
  }

  /** NATS drops the oldest messages at once when a stream gets a cap below what it holds. */
  function warnOfLoss({ config: { name }, state }: StreamInfo, capBytes: number): void {
    if (state.bytes <= capBytes) return;
    log.warn(
      { stream: name, max_bytes: capBytes, dropped_bytes: state.bytes - capBytes },
      "a new cap has dropped the oldest of a stream; the nodes' logs still have every event; see fleet.max_bytes",
    );
  }

  const events = await streamOf("events", provisional.max_bytes);
  const eventBytes = await capEvents(link, events, maxBytes === undefined ? undefined : Number(maxBytes));
  const isResized = eventBytes !== events.config.max_bytes;
  if (isResized) log.info({ max_bytes: eventBytes }, "capped the fleet's events");
  warnOfLoss(events, eventBytes);
  await applySettings(events, eventBytes);

  for (const kind of ["launches", "calls", "parts"] as const) {
    const capBytes = shareOf(eventBytes, shares[kind]);
    const found = await streamOf(kind, capBytes);
    if (kind === "parts" && (isResized || found.config.max_bytes < 0)) {
      const partBytes = await largestCap(capBytes, (max_bytes) =>
        link.use(({ manager }) => manager.streams.update(streams.parts, { max_bytes })),
      );
      warnOfLoss(found, partBytes);
    }
    await applySettings(found, capBytes);
  }
  for (const kind of Object.keys(buckets) as (keyof typeof buckets)[]) {
    const capBytes = shareOf(eventBytes, shares[kind]);
    const options = { replicas: replicas ?? 1, ttl: retentionMs, allow_direct: false };
    const make: Make = ({ kv }, cap) => kv.create(buckets[kind], { ...options, ...cap });
    await applySettings(await findOrMake(streamOfBucket(buckets[kind]), make, capBytes), capBytes);
  }
  return shortestMs;
}
