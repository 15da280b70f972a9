import type { ResourceUsage } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { formatSize, type ResourceLimits } from "../../shared/launch/resources.js";
import { dotted, figure, oneLine } from "./words.js";

export function limitWords({ memory, cpus, maxProcesses }: ResourceLimits = {}): string {
  return dotted(
    memory && `${oneLine(memory)} of memory`,
    cpus !== undefined && (cpus === 1 ? "1 CPU" : `${cpus} CPUs`),
    maxProcesses !== undefined && `${figure(maxProcesses)} processes and threads`,
  );
}

export function usedWords(used: ResourceUsage | undefined): string | undefined {
  if (used === undefined) return undefined;
  const { peakMemoryBytes, cpuMs, sampled } = used;
  return dotted(
    peakMemoryBytes !== undefined && `${formatSize(Number(peakMemoryBytes))} of memory at the peak`,
    `${(Number(cpuMs) / 1000).toFixed(2)}s of CPU time`,
    sampled && "sampled, so it may be more",
  );
}
