// What `session_end` says of the attempt's processes: what they used, and which of them would not die.
import { create } from "@bufbuild/protobuf";
import { type ResourceUsage, ResourceUsageSchema } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { limits } from "../../shared/base/limits.js";
import { visibleJson } from "../../shared/base/terminal-text.js";
import { withoutKeys } from "./key-traces.js";
import type { Attempt, State } from "./state.js";
import type { UsedResources } from "./state-attempt.js";

type Survivor = { pid: number; name: string };

/** What the service's sweep has found. */
export interface Remains {
  survivors: Survivor[];
  /** By the attempt's cgroup. */
  used?: UsedResources;
}

export function usedResourcesOf({ cpuMs, peakMemoryBytes, sampled }: ResourceUsage): UsedResources {
  const capped = (figure: bigint): number => Math.min(Number(figure), Number.MAX_SAFE_INTEGER);
  return {
    cpuMs: capped(cpuMs),
    peakMemoryBytes: peakMemoryBytes ? capped(peakMemoryBytes) : undefined,
    sampled,
  };
}

export function remainsInEnd(
  state: State,
  { report }: Attempt,
  { survivors: all, used }: Remains = { survivors: [] },
): { resources?: ResourceUsage; survivors: Survivor[]; notes: string[] } {
  const survivors = withoutKeys(state, all.slice(0, limits.namedSurvivors));
  const measured = report?.resources ?? used;
  const resources =
    measured &&
    create(ResourceUsageSchema, {
      cpuMs: BigInt(measured.cpuMs),
      peakMemoryBytes: measured.peakMemoryBytes === undefined ? undefined : BigInt(measured.peakMemoryBytes),
      sampled: measured.sampled,
    });
  return { resources, survivors, notes: all.length > 0 ? [survivorNote(survivors, all.length)] : [] };
}

function survivorNote(named: Survivor[], count: number): string {
  const names = named.map(({ pid, name }) => `${visibleJson(JSON.stringify(name))} (pid ${pid})`);
  const more = count > named.length ? ` and ${count - named.length} more` : "";
  return `could not be killed, and may still run: ${names.join(", ")}${more}`;
}
