// What a session with a sandbox keeps in its work folder.

import { join } from "node:path";
import type { KnownRepository } from "./repositories.js";

export interface Layout {
  /** Holds all but the last three. It is never mounted itself, so no agent can change which names it has. */
  root: string;
  home: string;
  tmp: string;
  /** The sandbox's own passwd, group and hosts. */
  etc: string;
  /** Mounted over each file that is hidden. */
  emptyFile: string;
  seccompFile: string;
  /** The agent's git folder, with a worktree. */
  gitDir: string;
  /** Points there, and is mounted over the worktree's `.git`. */
  gitFile: string;
  /** A copy of the `.git` under that mount, which points to the repository. */
  ordinaryGitFile: string;
  /** The repository's folders that the agent's git reads, as a list in JSON. */
  borrowedList: string;
  /** The refs that the agent's git folder began with. */
  firstRefs: string;
  attemptRecord(attempt: number): string;
  tree: string;
  /** The agent's settings and conversations. */
  agentHome: string;
  /** For a profile's own check. */
  scratch: string;
}

export function layoutOf(workDir: string): Layout {
  const root = join(workDir, "sandbox");
  return {
    root,
    home: join(root, "home"),
    tmp: join(root, "tmp"),
    etc: join(root, "etc"),
    emptyFile: join(root, "empty"),
    seccompFile: join(root, "seccomp.bpf"),
    gitDir: join(root, "git"),
    gitFile: join(root, "git-file"),
    ordinaryGitFile: join(root, "ordinary", ".git"),
    borrowedList: join(root, "borrowed.json"),
    firstRefs: join(root, "first-refs"),
    attemptRecord: (attempt) => join(root, `attempt-${attempt}.json`),
    tree: join(workDir, "tree"),
    agentHome: join(workDir, "home"),
    scratch: join(workDir, "scratch"),
  };
}

/** What a host writes before anything runs inside, for the service to clean up by if the host is killed. */
export interface AttemptRecord {
  /** The run's writable folders. */
  folders: string[];
  /** Those in them at the start. */
  repositories: KnownRepository[];
  /** In seconds since the epoch. */
  startedAt: number;
  bootId: string;
  /** The first process of each sandbox. The kernel kills all of the others with it. */
  inits: { pid: number; startTicks: string }[];
}
