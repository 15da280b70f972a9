// How a process was started, as far as anyone may read that.
import { readControl } from "./cgroup.js";

/** Empty if the process has gone or cannot be seen. */
export function commandLineOf(pid: number): string[] {
  return readControl(`/proc/${pid}`, "cmdline").split("\0").slice(0, -1);
}

export interface SystemdUnit {
  name: string;
  /** It belongs to a user's manager, and not to the system's. */
  ofUser: boolean;
}

/** The service unit that a process is in. It need not be that unit's main process. */
export function systemdUnitOf(pid: number): SystemdUnit | undefined {
  return unitInCgroups(readControl(`/proc/${pid}`, "cgroup"));
}

/** The service or scope whose end would end a process. */
export function enclosingUnitOf(pid: number): SystemdUnit | undefined {
  return unitInCgroups(readControl(`/proc/${pid}`, "cgroup"), /\.(service|scope)$/);
}

export function unitInCgroups(cgroups: string, kind = /\.service$/): SystemdUnit | undefined {
  const path = /^(?:0:|\d+:name=systemd):(.*)$/m.exec(cgroups)?.[1] ?? "";
  const units = path.split("/").filter((name) => kind.test(name));
  const ofUser = units[0]?.startsWith("user@") === true;
  const name = units[ofUser ? 1 : 0];
  return name === undefined ? undefined : { name, ofUser };
}
