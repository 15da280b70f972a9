// Says when the run has met a limit on resources.
import { limits } from "../../services/shared/base/limits.js";
import type { ResourceLimits } from "../../services/shared/launch/resources.js";
import type { Breaches } from "../../services/shared/linux/cgroup-attempt.js";
import { counted } from "../../services/shared/wording/figures.js";

export type BreachReason = "out_of_memory" | "process_limit";

export interface BreachLog {
  /** Takes the cgroup's counts as they now stand. */
  update(now: Breaches): void;
  notes(): string[];
}

export function createBreachLog(
  { memory, maxProcesses }: ResourceLimits,
  warn: (reason: BreachReason, message: string) => void,
): BreachLog {
  let known: Breaches = { oomKills: 0, memoryLimitHits: 0, refusedForks: 0 };
  let warnings = 0;

  function killed(count: number): string {
    const processes = count === 1 ? "1 process" : `${count} processes`;
    const isOwnLimit = memory !== undefined && known.memoryLimitHits > 0;
    const why = isOwnLimit
      ? `at the run's limit of ${memory} (--memory)`
      : "as the machine or the service had none left";
    return `out of memory: the kernel killed ${processes} ${why}`;
  }

  function refused(): string {
    const limit =
      maxProcesses === undefined
        ? "the service's limit"
        : `the run's limit of ${maxProcesses} (--max-processes)`;
    return `a new process or thread was refused at ${limit}`;
  }

  return {
    update(now: Breaches): void {
      const before = known;
      known = now;
      const kills = now.oomKills - before.oomKills;
      if (kills > 0 && warnings++ < limits.resourceWarnings) warn("out_of_memory", killed(kills));
      if (now.refusedForks > 0 && before.refusedForks === 0) warn("process_limit", refused());
    },
    notes: () => [
      ...(known.oomKills > 0 ? [killed(known.oomKills)] : []),
      ...(known.refusedForks > 0 ? [`${refused()}, ${counted(known.refusedForks, "time")}`] : []),
    ],
  };
}
