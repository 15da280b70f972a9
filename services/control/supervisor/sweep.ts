import type { Logger } from "pino";
import type { Clock } from "../../shared/base/clock.js";
import { killCgroup, removeCgroup } from "../../shared/linux/cgroup.js";
import { usageOfCgroup } from "../../shared/linux/cgroup-attempt.js";
import {
  allPids,
  bootId,
  descendantsOf,
  isAlive,
  markerOf,
  type ProcessRef,
  statOf,
} from "../../shared/linux/proc.js";
import { killAll } from "../../shared/linux/sweep.js";
import type { Remains } from "../session/remains.js";
import type { Host } from "./hosts.js";

export interface SweepOptions {
  clock: Clock;
  log: Logger;
  /** Look at every process for the marker. A host that has reported has swept its own tree. */
  search: boolean;
  /** Further processes that are known to be the attempt's. */
  more?: ProcessRef[];
}

/** Kills a host and whatever is left of its attempt. */
export async function sweepAttempt(
  host: Host,
  { clock, log, search, more = [] }: SweepOptions,
): Promise<Remains> {
  const { cgroup } = host;
  if (host.process.bootId !== bootId()) return { survivors: [] };
  let known: ProcessRef[] = [host.process, ...host.tree, ...more];

  const left = await killAll(clock, () => {
    const roots = [
      ...known,
      ...(search ? marked(host.marker) : []),
      ...(cgroup ? killCgroup(cgroup) : []),
    ].filter(isAlive);
    const below = descendantsOf(roots.map(({ pid }) => pid));
    const found = [...roots, ...below.filter(({ zombie }) => !zombie)];
    known = [...new Map(found.map((process) => [process.pid, process])).values()];
    return known.filter(({ pid }) => pid !== process.pid);
  });
  const survivors = left.filter(isAlive).map(({ pid }) => ({ pid, name: statOf(pid)?.comm ?? "" }));
  if (survivors.length > 0) {
    const pids = survivors.map(({ pid }) => pid);
    log.error({ session_id: host.sessionId, pids }, "processes outlived SIGKILL");
  }
  if (cgroup) {
    // On a full disk the end is tried again, and the cgroup has gone by then.
    host.used ??= usageOfCgroup(cgroup);
    removeCgroup(cgroup);
  }
  return { survivors, used: host.used };
}

function marked(marker: bigint | undefined): ProcessRef[] {
  if (!marker) return [];
  return allPids().flatMap((pid) => (markerOf(pid) === marker ? (statOf(pid) ?? []) : []));
}
