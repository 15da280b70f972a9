// Where the programs of a run are started: on the machine itself, or in a sandbox.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Sandbox } from "../../gen/jaah/runtime/v1/sandbox_pb.js";
import type { Environment } from "../../services/shared/launch/environment.js";
import { type Loopback, sharedLoopback } from "../../services/shared/linux/loopback.js";
import { programIn } from "./cgroup-entry.js";
import { adoptOrphans } from "./reaper.js";

export interface ProgramStart {
  argv: string[];
  cwd: string;
  env: Environment;
  /** Only the agent gets a stdin, its login and the host's servers. The rest are checks. */
  isAgent: boolean;
}

export interface Started {
  /** Its stdout and stderr are pipes. */
  child: ChildProcess;
  /** Signals the program's whole process group, if any of it is left. */
  signalGroup(signal: NodeJS.Signals): void;
  /** The process to which its orphans go. */
  reaperPid: number;
}

export type HostServer = "gateway" | "control";

export interface Place {
  /** Call it first. It throws if nothing may run. */
  prepare(): Promise<void>;
  /** A program that cannot be started is an error with an errno, as from `spawn`. */
  start(program: ProgramStart): Promise<Started>;
  loopbackOf(server: HostServer): Loopback;
  /** What is in force, once it is prepared. */
  sandbox(): Sandbox | undefined;
  /** Gives notes for the attempt's end. */
  close(): string[];
}

/** `cgroup` is the attempt's, if its programs are to go in there. */
export function onMachine(cgroup: string | undefined): Place {
  return {
    prepare: async () => {},
    async start(program: ProgramStart): Promise<Started> {
      const { isAgent } = program;
      const { argv, cwd, env } = programIn(cgroup, program);
      const [command = "", ...args] = argv;
      const child = spawn(command, args, { cwd, env, detached: true, stdio: [isAgent ? "pipe" : "ignore"] });
      const pid = await adopt(child);
      return { child, signalGroup: (signal) => signalGroup(pid, signal), reaperPid: process.pid };
    },
    loopbackOf: () => sharedLoopback,
    sandbox: () => undefined,
    close: () => [],
  };
}

/**
 * Gives the pid of a child that has just been spawned, or throws why it was not. Spawn it `detached`: in a session
 * of its own it has no terminal, and a Ctrl-C in the host's pane reaches only the host.
 */
export async function adopt(child: ChildProcess): Promise<number> {
  if (child.pid === undefined) throw (await once(child, "error"))[0];
  child.once("exit", adoptOrphans(child.pid));
  return child.pid;
}

export function signalGroup(leaderPid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-leaderPid, signal);
  } catch {
    // None of it is left.
  }
}
