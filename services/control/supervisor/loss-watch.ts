import { type Clock, sleep } from "../../shared/base/clock.js";
import { limits } from "../../shared/base/limits.js";
import { watchStateDir } from "../store/loss.js";
import type { Sessions } from "../store/sessions.js";
import type { Hosts } from "./hosts.js";

export interface LossWatchOptions {
  clock: Clock;
  sessions: Pick<Sessions, "folders" | "queue" | "noticeLoss">;
  hosts: Hosts;
  /** Resolves when the processes of each damaged session are gone. */
  damagedAreStopped(): Promise<void>;
  /** Every run has been ended. The service must leave, and touch nothing: the folder may be another's by now. */
  onStateLost(why: string): void;
}

/** A quiet run writes nothing, so no failed write would show that its folder is gone. Returns what stops it. */
export function watchForLoss({
  clock,
  sessions,
  hosts,
  damagedAreStopped,
  onStateLost,
}: LossWatchOptions): () => void {
  const { stateDir } = sessions.folders;
  const isStateLost = watchStateDir(stateDir);

  async function endAll(): Promise<void> {
    const ids = [...sessions.queue.states.keys()];
    const what = `the state folder ${stateDir}`;
    // Those that wait go first, or they would get the slots of the others.
    for (const id of ids.filter((each) => !hosts.bySession.has(each))) sessions.noticeLoss(id, what);
    for (const id of ids) sessions.noticeLoss(id, what);
    await damagedAreStopped();
    // Followers get the reason before the service goes.
    await sleep(clock, limits.hostPollMs);
    onStateLost(`${what} has been deleted or moved; sessions ended: ${ids.join(", ") || "none"}`);
  }

  // It runs for as long as the service does, so it must not keep one alive that has failed to start.
  const timer = setInterval(() => {
    if (isStateLost()) {
      clearInterval(timer);
      void endAll();
      return;
    }
    for (const id of [...hosts.bySession.keys()]) sessions.noticeLoss(id);
  }, limits.stateFolderPollMs).unref();
  return () => clearInterval(timer);
}
