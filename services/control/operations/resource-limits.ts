// What a start and a resume check of a run's limits on memory, CPU and processes.

import { create } from "@bufbuild/protobuf";
import { type Launch, LimitsSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { hasGuest } from "../../shared/launch/guest.js";
import { need } from "../../shared/launch/invalid.js";
import { type ResourceLimits, resourceKeysIn, resourcesOver } from "../../shared/launch/resources.js";
import { canMove } from "../../shared/linux/cgroup.js";
import { whyUnbounded } from "../supervisor/enclose.js";

export interface ResourceOptions {
  serviceCgroup?: string;
  resourcesConfig?: ResourceLimits;
}

/** Refuses limits that would not hold. */
export function checkResourceLimits({ serviceCgroup }: ResourceOptions, launch: Launch): void {
  const keys = resourceKeysIn(launch.limits);
  if (keys.length === 0) return;
  need(
    !hasGuest(launch),
    `limits.${keys[0]}`,
    launch.container
      ? "cannot bound a container; give the engine its own flags, such as --memory, --cpus and --pids-limit, in [container] args of config.toml"
      : "cannot bound what a launcher starts; put the limit in its command in config.toml, or for a container in [container] args",
  );
  const flags = keys.map((key) => `--${key.replace("_", "-")}`);
  refuseUnbounded(flags.join(", "), whyUnbounded(serviceCgroup, launch.limits));
}

/** The launch with the defaults of config.toml, if this node can hold it to them and to its own. */
export function withResources(options: ResourceOptions, launch: Launch): Launch {
  const { serviceCgroup, resourcesConfig } = options;
  checkResourceLimits(options, launch);
  if (resourceKeysIn(resourcesConfig).length === 0 || hasGuest(launch)) return launch;
  const own = launch.limits ?? create(LimitsSchema);
  const resources = resourcesOver(resourcesConfig, own);
  refuseUnbounded("[resources] of config.toml", whyUnbounded(serviceCgroup, resources));
  return { ...launch, limits: { ...own, ...resources } };
}

/** Whether this node could hold a run to every kind of limit, and to those of config.toml. */
export function resourceStatusOf({ serviceCgroup, resourcesConfig }: ResourceOptions): {
  unavailable?: string;
  refusesDefaults: boolean;
} {
  return {
    unavailable: whyUnbounded(serviceCgroup, { memory: "1G", cpus: 1, maxProcesses: 1 }),
    refusesDefaults: whyUnbounded(serviceCgroup, resourcesConfig) !== undefined,
  };
}

/** A host that the caller has started must go into the run's cgroup. Here it can still be told that it cannot. */
export function checkHostIsMovable(
  { serviceCgroup }: ResourceOptions,
  launch: Launch,
  hostPid: number,
): void {
  if (serviceCgroup === undefined || resourceKeysIn(launch.limits).length === 0) return;
  need(
    canMove(hostPid, serviceCgroup),
    "limits",
    "the service may not move this host into a cgroup with the run's limits on resources; " +
      "start the host with `systemd-run --user --scope`, or use `jaah run --launch`",
  );
}

function refuseUnbounded(what: string, problem: string | undefined): void {
  if (problem !== undefined) throw refusal("CGROUP_UNAVAILABLE", `${what} cannot be enforced: ${problem}`);
}
