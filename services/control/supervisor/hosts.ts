import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { type ProcessId, ProcessIdSchema } from "../../../gen/jaah/store/v1/records_pb.js";
import { refusal } from "../../shared/base/errors.js";
import {
  bootId,
  credentialsOf,
  isAlive,
  isSameProcess,
  lineageOf,
  markerOf,
  type ProcessRef,
  statOf,
} from "../../shared/linux/proc.js";
import { liveAttempt } from "../session/queries.js";
import type { Remains } from "../session/remains.js";
import type { Attempt, State, StoredProcess } from "../session/state.js";
import type { StoredGuest } from "../session/state-attempt.js";

/** The host of an attempt that has not ended. The process itself may be dead. */
export interface Host {
  sessionId: string;
  attempt: number;
  process: ProcessId;
  marker?: bigint;
  cgroup?: string;
  /** Set if the process is a launcher, and the host is in its guest. */
  guest?: StoredGuest;
  /** Whether anything is connected to its guest's socket. */
  isConnected?(): boolean;
  /** How the process ended, if Node has told: "exited with code 1". */
  exit?: string;
  /** Its descendants as last seen. */
  tree: ProcessRef[];
  /** It has called HostAttach on this service. */
  attached: boolean;
  /** Node tells of its exit, so it need not be polled. */
  child: boolean;
  /** Why the service has stopped waiting for it, while it still ran. */
  givenUp?: string;
  /** What its cgroup had counted when it was removed. */
  used?: Remains["used"];
}

/** How a process is related to the runs of this node. A stray belongs to a run and is no longer under its host. */
export type Kinship =
  { role: "host" | "agent"; host: Host } | { role: "stray"; host?: Host } | { role: "outsider" | "gone" };

export interface Hosts {
  readonly bySession: Map<string, Host>;
  /** The real path of the state folder whose hosts these are. */
  readonly stateDir: string;
  /** The folder that an attempt's host serves, if this is only a copy of it. Such a host is left alone. */
  originalOf(attempt: Attempt | undefined): string | undefined;
  /** The host that a session's records name, unless it is another folder's. */
  storedFor(state: State): Host | undefined;
  kinshipOf(process: ProcessRef): Kinship;
  /** Identifies a process that an operator offers as a host, and refuses one that cannot be. */
  vet(pid: number, uid: number): ProcessId;
}

export function identify(pid: number): ProcessId | undefined {
  const stat = statOf(pid);
  const credentials = credentialsOf(pid);
  if (!stat || !credentials) return undefined;
  return create(ProcessIdSchema, {
    bootId: bootId(),
    pid,
    startTicks: stat.startTicks,
    uid: credentials.uid,
  });
}

export function processIdOf(stored: StoredProcess): ProcessId {
  return create(ProcessIdSchema, { ...stored, startTicks: BigInt(stored.startTicks) });
}

/** The live attempt's host, or one that a caller launched and that waits for a slot. */
function storedHost(state: State): Host | undefined {
  const start = liveAttempt(state)?.start;
  const process = state.attempt === undefined ? state.settings.host : start?.host;
  if (process === undefined) return undefined;
  return {
    sessionId: state.sessionId,
    attempt: start?.number ?? 1,
    process: processIdOf(process),
    marker: start && BigInt(start.marker),
    cgroup: start?.cgroup,
    guest: start?.guest,
    tree: [],
    // It may have attached to the service's previous process, so it gets no deadline for that.
    attached: true,
    child: false,
  };
}

/** Pids and ticks start again at each boot, so a process of an earlier one is dead whoever has its numbers. */
export function isRunning(process: ProcessId): boolean {
  return process.bootId === bootId() && isAlive(process);
}

export function createHosts(givenStateDir: string): Hosts {
  const stateDir = realpathSync(givenStateDir);
  const bySession = new Map<string, Host>();
  const servicePid = process.pid;

  function kinshipOf(process: ProcessRef): Kinship {
    const hosts = [...bySession.values()].filter((host) => host.process.bootId === bootId());
    const own = hosts.find((host) => isSameProcess(host.process, process));
    if (own) {
      const intact = isAlive(process) && credentialsOf(process.pid)?.uid === own.process.uid;
      return intact ? { role: "host", host: own } : { role: "gone" };
    }
    // A host is a subreaper, so a double fork leaves a process under it. Only the host's death frees one.
    const lineage = lineageOf(process);
    if (lineage === undefined) return { role: "gone" };
    const above = hosts.find((host) => lineage.some((ancestor) => isSameProcess(host.process, ancestor)));
    if (above) return { role: "agent", host: above };
    // What the service starts acts for a run: git may run a filter that an agent has set up.
    if (lineage.slice(1).some(({ pid }) => pid === servicePid)) return { role: "stray" };
    const marker = markerOf(process.pid);
    const isOf = (host: Host): boolean =>
      (marker !== undefined && marker === host.marker) ||
      host.tree.some((seen) => lineage.some((ancestor) => isSameProcess(seen, ancestor)));
    const host = hosts.find(isOf);
    return host ? { role: "stray", host } : { role: "outsider" };
  }

  /** After a move nothing is left at the old place, and the hosts are this folder's to end. */
  function originalOf(attempt: Attempt | undefined): string | undefined {
    const other = attempt?.start.stateDir;
    if (other === undefined || !existsSync(join(other, "format"))) return undefined;
    return realpathSync(other) === stateDir ? undefined : other;
  }

  return {
    bySession,
    stateDir,
    originalOf,
    storedFor: (state) => (originalOf(liveAttempt(state)) ? undefined : storedHost(state)),
    kinshipOf,
    vet(pid: number, uid: number): ProcessId {
      const invalid = (problem: string): Error =>
        refusal("LAUNCH_INVALID", `host_pid: process ${pid} ${problem}`);
      const offered = identify(pid);
      if (offered === undefined || !isAlive(offered)) throw invalid("does not exist");
      // The service may come to kill it with all below it, so it must be one that the run's user could kill.
      if (offered.uid !== uid) throw invalid(`belongs to uid ${offered.uid}, and hosts run as uid ${uid}`);
      if (kinshipOf(offered).role !== "outsider") throw invalid("is part of another run");
      const isAbove = (other: ProcessRef | undefined): boolean | undefined =>
        other && lineageOf(other)?.some((ancestor) => isSameProcess(ancestor, offered));
      if (isAbove(statOf(servicePid))) throw invalid("is above the service");
      if ([...bySession.values()].some((host) => isAbove(host.process)))
        throw invalid("is above another run's host");
      return offered;
    },
  };
}
