import { type Clock, sleep } from "../../shared/base/clock.js";
import { formatDuration } from "../../shared/base/duration.js";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { outputOf } from "../run-user/programs.js";
import type { RunUser } from "../run-user/run-user.js";
import type { StoredGuest } from "../session/state-attempt.js";
import { lastWordsOf } from "./launcher-log.js";

/**
 * Runs a guest's `stop`, and gives a note if that fails. A failure must not keep the attempt from ending.
 * It is tried again, as an engine refuses to remove a container that it is removing already.
 */
export async function runStop(user: RunUser, clock: Clock, { title, stop }: StoredGuest): Promise<string[]> {
  const [program, ...args] = stop;
  if (program === undefined) return [];
  const signal = AbortSignal.timeout(limits.launcherStopMs);
  for (let tries = 1; ; tries++) {
    try {
      for await (const _ of outputOf(user, [program, ...args], { signal }));
      return [];
    } catch (error) {
      if (signal.aborted)
        return [noteOf(title, `it took more than ${formatDuration(limits.launcherStopMs)}`)];
      if (tries === limits.launcherStopTries) return [noteOf(title, whyFailed(error))];
      await sleep(clock, limits.hostPollMs * tries);
    }
  }
}

function noteOf(title: string, why: string): string {
  return `the stop command of ${title} failed (${why}); end its guest yourself before you resume the run or use git in its folders`;
}

function whyFailed(error: unknown): string {
  return `exit code ${(error as { exitCode?: number }).exitCode}: ${lastWordsOf(messageOf(error))}`;
}
