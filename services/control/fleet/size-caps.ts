// A stream with `max_bytes` reserves that much of NATS's store, and NATS refuses a cap that it has no room for.
// That refusal is the only way for a client to learn how large a server's store is.
import type { StreamInfo } from "@nats-io/jetstream";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { apiCodeOf, apiCodes, type Link } from "../../shared/fleet/link.js";
import { streams } from "../../shared/fleet/names.js";

/** Marks a cap that is only a first guess or a probe, so that the next node goes on if this one dies. */
export const provisional = {
  max_bytes: limits.fleetStreamMinBytes,
  description: "its max_bytes is provisional",
};

/** Events get a quarter of the store at most. All the other caps together are under twice theirs. */
const storePerEventByte = 4;

const noRoomCodes: ReadonlySet<unknown> = new Set([
  apiCodes.noRoomToReserve,
  apiCodes.capTooLarge,
  apiCodes.serverFull,
  apiCodes.noServerFits,
]);

export function shareOf(bytes: number, share: number): number {
  return Math.max(limits.fleetStreamMinBytes, Math.floor(bytes * share));
}

/** Applies a cap, or its half, and so on. Gives the one that NATS took. */
export async function largestCap(bytes: number, apply: (bytes: number) => Promise<unknown>): Promise<number> {
  try {
    await apply(bytes);
    return bytes;
  } catch (error) {
    if (!noRoomCodes.has(apiCodeOf(error)) || bytes <= limits.fleetStreamMinBytes) throw error;
    return largestCap(shareOf(bytes, 1 / 2), apply);
  }
}

/** Gives the event stream the cap of the settings, or one that fits if it has none. Gives the cap in force. */
export async function capEvents(
  link: Link,
  { config, state }: StreamInfo,
  wantedBytes?: number,
): Promise<number> {
  const apply = (max_bytes: number, description = ""): Promise<unknown> =>
    link.use(({ manager }) => manager.streams.update(streams.events, { max_bytes, description }));
  const isCapped = config.max_bytes > 0 && config.description !== provisional.description;
  if (isCapped && (wantedBytes ?? config.max_bytes) === config.max_bytes) return config.max_bytes;
  if (wantedBytes !== undefined) {
    await apply(wantedBytes).catch((error: unknown) => {
      if (!noRoomCodes.has(apiCodeOf(error))) throw error;
      throw new Error(`${messageOf(error)}; lower fleet.max_bytes, or leave it out`);
    });
    return wantedBytes;
  }
  // A stream of release 0.1.0 keeps all that it holds, if the store has room for that.
  const ceilingBytes = Math.max(limits.fleetEventBytes, 2 * state.bytes) * storePerEventByte;
  const storeBytes = await largestCap(ceilingBytes, (bytes) => apply(bytes, provisional.description));
  const bytes = shareOf(storeBytes, 1 / storePerEventByte);
  await apply(bytes);
  return bytes;
}
