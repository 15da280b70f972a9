// The folders that an agent in a sandbox has been able to write. One may be on a PATH, as an active virtual
// environment is, and the service must never run a program from there. It outlasts the sessions, as their files do.
import { existsSync, readFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Environment } from "../../shared/launch/environment.js";
import { isInsideAny, leadsThrough, resolveIfThere } from "../../shared/linux/real-paths.js";
import { type Disk, replaceFile } from "../../shared/state/disk.js";
import { createLocks } from "../store/locks.js";

export interface AgentFolders {
  /** Call it before an agent gets them. */
  add(folders: string[]): Promise<void>;
  /** The same variables, with a PATH that has none of those folders. */
  withSafePath(env: Environment): Environment;
}

export function openAgentFolders(disk: Disk, stateDir: string): AgentFolders {
  const file = join(stateDir, "sandbox-folders.json");
  const locks = createLocks();
  let known: string[] = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : [];

  function isSafe(folder: string): boolean {
    const resolved = resolveIfThere(folder);
    return isAbsolute(folder) && !isInsideAny(folder, known) && !(resolved && leadsThrough(resolved, known));
  }

  function withSafePath(env: Environment): Environment {
    if (known.length === 0 || env.PATH === undefined) return env;
    return { ...env, PATH: env.PATH.split(":").filter(isSafe).join(":") || "/usr/bin:/bin" };
  }

  /** Key commands and hooks have the service's own variables. */
  function narrowOwnPath(): void {
    if (process.env.PATH !== undefined) Object.assign(process.env, withSafePath({ PATH: process.env.PATH }));
  }

  narrowOwnPath();
  return {
    withSafePath,
    add: (folders) =>
      locks.hold(file, async () => {
        const added = folders.filter((folder) => !isInsideAny(folder, known));
        if (added.length === 0) return;
        const all = [...known.filter((folder) => existsSync(folder)), ...added];
        await replaceFile(disk, file, JSON.stringify(all), { synced: true });
        known = all;
        narrowOwnPath();
      }),
  };
}
