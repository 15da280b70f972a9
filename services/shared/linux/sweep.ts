import { type Clock, sleep } from "../base/clock.js";
import { limits } from "../base/limits.js";
import { isAlive, type ProcessRef } from "./proc.js";

const pollMs = 2;

/** Signals a process unless its pid has passed to another. */
export function signalProcess(target: ProcessRef, signal: NodeJS.Signals): void {
  try {
    if (isAlive(target)) process.kill(target.pid, signal);
  } catch {
    // It has just gone, or it belongs to another user now. The caller looks again either way.
  }
}

const keyOf = ({ pid, startTicks }: ProcessRef): string => `${pid} ${startTicks}`;

/**
 * Kills what `find` gives until it gives nothing, and returns the survivors. It stops them all first: each death
 * would free a process slot, so a daemon that keeps forking could be replaced as fast as it is killed.
 */
export async function killAll<T extends ProcessRef>(clock: Clock, find: () => T[]): Promise<T[]> {
  const stopUntilMs = clock.monotonicMs() + limits.sweepStopMs;
  const stopped = new Set<string>();
  let progressAtMs = clock.monotonicMs();
  let fewest = Number.POSITIVE_INFINITY;
  let wereKilled = false;
  for (let found = find(); found.length > 0; found = find()) {
    const nowMs = clock.monotonicMs();
    const running = nowMs < stopUntilMs ? found.filter((target) => !stopped.has(keyOf(target))) : [];
    if (running.length > 0 || found.length < fewest) {
      progressAtMs = nowMs;
      fewest = found.length;
    }
    for (const target of running) {
      stopped.add(keyOf(target));
      signalProcess(target, "SIGSTOP");
    }
    if (running.length === 0) for (const target of found) signalProcess(target, "SIGKILL");
    if (wereKilled && nowMs - progressAtMs > limits.sweepMs) return found;
    wereKilled = running.length === 0;
    await sleep(clock, pollMs);
  }
  return [];
}
