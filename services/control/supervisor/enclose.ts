// Gives each attempt its cgroup, with the session's limits on resources.
import { join } from "node:path";
import type { ProcessId } from "../../../gen/jaah/store/v1/records_pb.js";
import { messageOf } from "../../shared/base/errors.js";
import {
  parseSize,
  type ResourceKey,
  type ResourceLimits,
  resourceKeysIn,
} from "../../shared/launch/resources.js";
import { attemptCgroupName, enclose } from "../../shared/linux/cgroup-attempt.js";
import { type Controller, enableControllers } from "../../shared/linux/cgroup-delegation.js";
import { dueAttempt } from "../session/queries.js";
import type { State } from "../session/state.js";
import { isRunning } from "./hosts.js";

const controllerOf: Record<ResourceKey, Controller> = {
  memory: "memory",
  cpus: "cpu",
  max_processes: "pids",
};

const wayToACgroup =
  "run the service under systemd with cgroup v2, as jaahd.service with jaahd-runs.service beside it, " +
  "for the system or for your user (docs/operating.md has the commands); if that second unit has stopped, start it";

/** Why this node cannot hold a run to these limits, and what to do about it. */
export function whyUnbounded(
  serviceCgroup: string | undefined,
  resources?: ResourceLimits,
): string | undefined {
  const needed = resourceKeysIn(resources).map((key) => controllerOf[key]);
  if (needed.length === 0) return undefined;
  if (serviceCgroup === undefined)
    return `the service has no delegated cgroup that it can write; ${wayToACgroup}`;
  const enabled = enableControllers(serviceCgroup);
  if (enabled.length === 0)
    return `the service cannot set limits in its cgroup ${serviceCgroup}; ${wayToACgroup}`;
  const missing = needed.filter((controller) => !enabled.includes(controller));
  if (missing.length === 0) return undefined;
  return (
    `the cgroup ${serviceCgroup} lacks the controller ${missing.join(" and ")}; ` +
    `add Delegate=${missing.join(" ")} to its unit, and to user@.service if that is a user's`
  );
}

/** Gives the attempt's cgroup. A run without limits does without one that cannot be made; any other must not start. */
export function encloseHost(
  serviceCgroup: string | undefined,
  state: State,
  host: ProcessId,
): string | undefined {
  const { resources } = state.settings;
  const problem = whyUnbounded(serviceCgroup, resources);
  if (problem !== undefined) throw new Error(`the run has limits on resources, and ${problem}`);
  if (serviceCgroup === undefined) return undefined;

  const folder = join(serviceCgroup, attemptCgroupName(state.sessionId, dueAttempt(state)));
  const bounds = { ...resources, memoryBytes: parseSize(resources?.memory ?? "") };
  try {
    enclose(folder, host.pid, { controllers: enableControllers(serviceCgroup), bounds, uid: host.uid });
    return folder;
  } catch (error) {
    if (resources === undefined) return undefined;
    throw new Error(`it could not be put under the run's limits on resources (${messageOf(error)})`);
  }
}

/** A host that the caller has started stays in the caller's cgroup, unless its run has limits. */
export function adoptHost(
  serviceCgroup: string | undefined,
  state: State,
  host: ProcessId,
): { process: ProcessId; cgroup?: string } {
  const isToMove = state.settings.resources !== undefined && isRunning(host);
  return { process: host, cgroup: isToMove ? encloseHost(serviceCgroup, state, host) : undefined };
}
