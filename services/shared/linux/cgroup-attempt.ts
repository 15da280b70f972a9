// An attempt's cgroup. Where there are controllers, it has these below it:
//
//   host               the host, which no limit touches
//   bounded            has the limits and the counters
//   bounded/programs   the agent and the checks. A sandbox that mounts its own cgroup sees no higher than this.
import { chownSync, existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  canWrite,
  cgroupOf,
  counterOf,
  makeCgroup,
  readControl,
  removeCgroup,
  writeControl,
} from "./cgroup.js";
import { type Controller, handDown } from "./cgroup-delegation.js";

export interface Bounds {
  memoryBytes?: number;
  cpus?: number;
  maxProcesses?: number;
}

export interface Enclosure {
  controllers: Controller[];
  bounds: Bounds;
  /** The host's user. */
  uid: number;
}

const cpuPeriodUs = 100_000;

export function attemptCgroupName(sessionId: string, attempt: number): string {
  return `run-${sessionId}-${attempt}`;
}

const boundedIn = (folder: string): string => join(folder, "bounded");

export const programsIn = (folder: string): string => join(boundedIn(folder), "programs");

/** Puts a host in a new cgroup, before it can have spawned anything. A failure leaves none. */
export function enclose(folder: string, pid: number, enclosure: Enclosure): void {
  // An earlier session of this id may have left one, with its limits and its counts.
  removeCgroup(folder);
  try {
    makeCgroup(folder);
    const leaf = enclosure.controllers.length > 0 ? divide(folder, enclosure) : folder;
    writeControl(leaf, "cgroup.procs", pid);
  } catch (error) {
    removeCgroup(folder);
    throw error;
  }
}

/** Gives the host's place. */
function divide(folder: string, { controllers, bounds, uid }: Enclosure): string {
  const [host, programs] = [join(folder, "host"), programsIn(folder)];
  for (const each of [host, boundedIn(folder), programs]) makeCgroup(each);
  handDown(folder, controllers);
  setBounds(boundedIn(folder), bounds);
  // A move takes leave to write the target, and the cgroup above both places. That one can hold no process, so a
  // user who owns only these two files can move processes into `programs`, and never out.
  for (const each of [folder, programs]) chownSync(join(each, "cgroup.procs"), uid, -1);
  return host;
}

function setBounds(folder: string, { memoryBytes, cpus, maxProcesses }: Bounds): void {
  if (memoryBytes !== undefined) {
    writeControl(folder, "memory.max", memoryBytes);
    // Else a build that is too large is not killed, but fills the machine's swap.
    if (existsSync(join(folder, "memory.swap.max"))) writeControl(folder, "memory.swap.max", 0);
  }
  if (cpus !== undefined) writeControl(folder, "cpu.max", `${Math.round(cpus * cpuPeriodUs)} ${cpuPeriodUs}`);
  if (maxProcesses !== undefined) writeControl(folder, "pids.max", maxProcesses);
}

/** For a host: the cgroup of its attempt, if it can start programs in that. */
export function ownAttemptCgroup(sessionId: string, attempt: number): string | undefined {
  const folder = dirname(cgroupOf("self") ?? "/");
  const isOwn = basename(folder) === attemptCgroupName(sessionId, attempt);
  return isOwn && canWrite(programsIn(folder), "cgroup.procs") ? folder : undefined;
}

/** A command that joins the attempt's programs and then becomes the given one, so that no fork comes first. */
export function commandInCgroup(folder: string, argv: string[]): string[] {
  return ["/bin/sh", "-c", 'echo 0 >"$0" && exec "$@"', join(programsIn(folder), "cgroup.procs"), ...argv];
}

/** What the attempt's programs have used. Linux has the peak from 5.19. Undefined if none has run in there. */
export function usageOfCgroup(folder: string): { cpuMs: number; peakMemoryBytes?: number } | undefined {
  const cpuUs = counterOf(boundedIn(folder), "cpu.stat", "usage_usec");
  const peakMemoryBytes = Number(readControl(boundedIn(folder), "memory.peak")) || undefined;
  return cpuUs === 0 ? undefined : { cpuMs: Math.round(cpuUs / 1000), peakMemoryBytes };
}

export interface Breaches {
  /** Processes that the kernel has killed for want of memory. */
  oomKills: number;
  /** How often the run's own limit was the want, and not the machine's memory. */
  memoryLimitHits: number;
  refusedForks: number;
}

export function breachesOf(folder: string): Breaches {
  const bounded = boundedIn(folder);
  return {
    oomKills: counterOf(bounded, "memory.events", "oom_kill"),
    memoryLimitHits: counterOf(bounded, "memory.events", "oom"),
    refusedForks: counterOf(bounded, "pids.events", "max"),
  };
}
