import type { ProcessId } from "../../../gen/jaah/store/v1/records_pb.js";
import { hasGuest } from "../../shared/launch/guest.js";
import type { Remains } from "../session/remains.js";
import type { State } from "../session/state.js";
import type { Host } from "./hosts.js";
import type { SweepOptions } from "./sweep.js";

/** What is known of a call that comes from a host's attempt. */
export type Evidence =
  /** On the node's sockets: the kernel says that it is the registered process, or one under it. */
  | { by: "ancestry"; isRegistered: boolean }
  /** On the attempt's own socket. */
  | { by: "channel"; secretSha256?: string; isAttach: boolean };

export interface HostStart {
  /** What marks the attempt's processes. */
  marker: bigint;
  onExit(code: number | null, signal: string | null): void;
}

export interface Killed {
  remains: Remains;
  /** For the attempt's end. */
  notes: string[];
}

/** One way to have hosts: spawned on the node, or by a command that puts them in a guest. */
export interface Launcher {
  /** Starts the process of a session's next attempt, which is not stored yet. */
  start(state: State, start: HostStart): Promise<{ process: ProcessId } & Pick<Host, "cgroup" | "guest">>;
  /** Finds the host of a stored attempt, so that it can call. Each later service does so again. */
  find(host: Host): Promise<void>;
  roleOf(host: Host, evidence: Evidence): "host" | "agent" | "stranger";
  /** Kills a host and whatever is left of its attempt. It may be repeated. */
  kill(host: Host, options: Pick<SweepOptions, "search" | "more">): Promise<Killed>;
}

export interface Launchers {
  forSession(state: State): Launcher;
  of(host: Host): Launcher;
}

export function launchersOf(local: Launcher, guests: Launcher): Launchers {
  return {
    forSession: ({ settings }) => (hasGuest(settings) ? guests : local),
    of: ({ guest }) => (guest ? guests : local),
  };
}
