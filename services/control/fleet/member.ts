import type { Logger } from "pino";
import type { Clock } from "../../shared/base/clock.js";
import type { Board } from "../../shared/fleet/board.js";
import type { Labels } from "../../shared/fleet/labels.js";
import type { StartOptions } from "../operations/start.js";
import type { Relay } from "../relays/relay.js";
import { canRelease } from "../session/release.js";
import type { State } from "../session/state.js";
import type { History } from "../store/index/history.js";
import { freeSlotsOf } from "../supervisor/slots.js";
import type { Problems } from "./problems.js";

/** A node as a part of its fleet. */
export interface Member extends StartOptions {
  clock: Clock;
  log: Logger;
  history: History;
  maxRuns: number;
  /** Those that must have sent a session's events before it is removed. */
  relays: Relay[];
  board: Board;
  name: string;
  /** Stays with the state folder. Ownership goes by this, so a new machine under an old name starts nothing twice. */
  id: string;
  labels: Labels;
  heartbeatMs: number;
  problems: Problems;
  stopping: AbortSignal;
  /** Resolves while the streams exist and the name is this node's, or once the service stops. */
  joined(): Promise<void>;
}

/**
 * The slots that no session has or waits for, and those that one would give up. A run does that only for another
 * that is queued on its node, which a launch is not while it waits in NATS.
 */
export function freeSlots({
  sessions,
  maxRuns,
  clock,
}: Pick<Member, "sessions" | "maxRuns" | "clock">): number {
  const { states } = sessions.queue;
  const wouldRelease = (state: State): boolean =>
    state.waitingSince !== undefined &&
    canRelease(state) &&
    clock.now() - state.waitingSince.storedAtMs >= (state.settings.releaseAfterMs ?? 0);
  return freeSlotsOf({ states, maxRuns }) + [...states.values()].filter(wouldRelease).length;
}
