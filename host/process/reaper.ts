import type { Clock } from "../../services/shared/base/clock.js";
import { reap } from "../../services/shared/linux/libc.js";
import { childPids, descendantsOf } from "../../services/shared/linux/proc.js";
import { killAll } from "../../services/shared/linux/sweep.js";

/** Node collects these children itself, so `waitpid(-1)` would steal their exit status. */
const ownChildren = new Set<number>();

function reapOrphans(): void {
  for (const pid of childPids(process.pid)) if (!ownChildren.has(pid)) reap(pid);
}

/**
 * Collects the orphans that come to this subreaper, so that they do not pile up as zombies. It leaves the given child
 * alone until the function that it returns is called.
 */
export function adoptOrphans(childPid: number): () => void {
  ownChildren.add(childPid);
  process.off("SIGCHLD", reapOrphans).on("SIGCHLD", reapOrphans);
  return () => ownChildren.delete(childPid);
}

export function hasLiveDescendants(): boolean {
  return descendantsOf(process.pid).some(({ zombie }) => !zombie);
}

/** Kills everything under this process. A zombie counts until it is collected, as it may hide live children. */
export async function sweepDescendants(clock: Clock): Promise<void> {
  await killAll(clock, () => {
    const found = descendantsOf(process.pid);
    reapOrphans();
    return found;
  });
}
