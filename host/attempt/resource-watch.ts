// Watches what the run's programs use of the machine, from the first of them to the last.
import type { ResourceUsage } from "../../gen/jaah/runtime/v1/event_pb.js";
import type { CancelTimer, Clock } from "../../services/shared/base/clock.js";
import { limits } from "../../services/shared/base/limits.js";
import { parseSize, type ResourceLimits, resourceKeysIn } from "../../services/shared/launch/resources.js";
import { breachesOf } from "../../services/shared/linux/cgroup-attempt.js";
import { StepFailure } from "../acp/step.js";
import { spareAgent } from "../process/oom-order.js";
import { createUsageMeter } from "../process/usage-meter.js";
import { type BreachReason, createBreachLog } from "./breaches.js";

export interface ResourceWatchOptions {
  clock: Clock;
  cgroup: string | undefined;
  given?: ResourceLimits;
  warn(reason: BreachReason, message: string): void;
  /** Whom the run waits for, if no tool call or check is under way. */
  waitsFor(): "person" | "model" | undefined;
}

export interface ResourceWatch {
  /** Call it before anything runs. It throws if the run has limits that would not hold. */
  begin(): void;
  /** Call it before the first prompt. What runs by then is the agent itself, and its servers. */
  markAgent(): void;
  look(): void;
  /** Call it when the run may have stopped being idle. */
  wake(): void;
  /** Call it when all programs are dead. */
  finish(): { usage?: ResourceUsage; notes: string[] };
}

export function watchResources({
  clock,
  cgroup,
  given = {},
  warn,
  waitsFor,
}: ResourceWatchOptions): ResourceWatch {
  const isLimited = resourceKeysIn(given).length > 0;
  const memoryBytes = parseSize(given.memory ?? "");
  const meter = createUsageMeter(cgroup);
  const breaches = createBreachLog(given, warn);
  let rankCommands: (() => void) | undefined;
  let cancelTick: CancelTimer | undefined;
  let isResting = false;
  let processCount = 0;
  let agentProcessCount = 0;

  function look(): void {
    processCount = meter.sample();
    if (cgroup) breaches.update(breachesOf(cgroup));
    rankCommands?.();
  }

  function scheduleTick(): void {
    cancelTick = clock.after(isLimited ? limits.resourcePollMs : limits.resourceSampleMs, tick);
  }

  /** A command that the agent has left in the background may well be a build, so its turn is not idle. */
  function isIdle(): boolean {
    const awaited = waitsFor();
    return awaited === "person" || (awaited === "model" && processCount <= agentProcessCount);
  }

  function tick(): void {
    look();
    // An idle host is to cost nothing, and a sample reads several files for each thread.
    isResting = !isLimited && isIdle();
    if (!isResting) scheduleTick();
  }

  return {
    begin(): void {
      if (isLimited && cgroup === undefined)
        throw new StepFailure(
          "resources",
          "the host is in no cgroup in which it could hold the run to its limits",
        );
      tick();
    },
    markAgent(): void {
      if (cgroup && memoryBytes) rankCommands = spareAgent(cgroup, memoryBytes);
      look();
      agentProcessCount = processCount;
    },
    look,
    wake(): void {
      if (isResting) scheduleTick();
      isResting = false;
    },
    finish(): { usage?: ResourceUsage; notes: string[] } {
      isResting = false;
      cancelTick?.();
      look();
      return { usage: meter.total(), notes: breaches.notes() };
    },
  };
}
