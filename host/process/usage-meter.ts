// Measures what the run's programs use: by their cgroup where there is one, and else by looking at them now and then.
import { create } from "@bufbuild/protobuf";
import { type ResourceUsage, ResourceUsageSchema } from "../../gen/jaah/runtime/v1/event_pb.js";
import { usageOfCgroup } from "../../services/shared/linux/cgroup-attempt.js";
import { descendantsOf } from "../../services/shared/linux/proc.js";
import { cpuMsOf, memoryOf } from "../../services/shared/linux/process-usage.js";

export interface UsageMeter {
  /** Gives the number of processes that it had to look at, which is none where the cgroup counts for it. */
  sample(): number;
  /** Call it when all programs are dead. Undefined if none was seen. */
  total(): ResourceUsage | undefined;
}

export function createUsageMeter(cgroup: string | undefined): UsageMeter {
  const counted = (): ReturnType<typeof usageOfCgroup> => (cgroup ? usageOfCgroup(cgroup) : undefined);
  const collectedCpuMs = (): number => cpuMsOf(process.pid).collected;
  const cpuMsBefore = collectedCpuMs();
  let peakBytes = 0;
  let cpuMs = 0;

  function sample(): number {
    if (counted()?.peakMemoryBytes !== undefined) return 0;
    const pids = descendantsOf(process.pid).map(({ pid }) => pid);
    peakBytes = Math.max(peakBytes, sum(pids.map((pid) => memoryOf(pid).unshared)));
    // What dies with its sandbox is collected by nobody, so its time counts only as it was last seen.
    const ofLiving = sum(pids.map(cpuMsOf).map(({ own, collected }) => own + collected));
    cpuMs = Math.max(cpuMs, collectedCpuMs() - cpuMsBefore + ofLiving);
    return pids.length;
  }

  return {
    sample,
    total(): ResourceUsage | undefined {
      sample();
      const exact = counted();
      const peak = exact?.peakMemoryBytes ?? peakBytes;
      if (exact === undefined && peak === 0 && cpuMs === 0) return undefined;
      return create(ResourceUsageSchema, {
        cpuMs: BigInt(exact?.cpuMs ?? cpuMs),
        peakMemoryBytes: peak > 0 ? BigInt(peak) : undefined,
        sampled: exact?.peakMemoryBytes === undefined,
      });
    },
  };
}

function sum(figures: number[]): number {
  return figures.reduce((total, figure) => total + figure, 0);
}
