// What git needs inside, beside the run's folder.

import { existsSync, lstatSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { limits } from "../base/limits.js";
import type { Mount } from "../linux/bubblewrap.js";
import { parentsOf, resolveIfThere } from "../linux/real-paths.js";
import type { Layout } from "./layout.js";
import { type Pin, pinOf } from "./pins.js";

export interface GitInside {
  mounts: Mount[];
  /** Over the worktree's own `.git`. */
  pins?: Pin[];
  notes: string[];
}

/** The service has made the agent's git folder along with the worktree. */
export function ownGit({ gitDir, gitFile, tree }: Layout, borrowed: string[]): GitInside {
  return {
    mounts: [
      { is: "write", path: gitDir },
      ...borrowed.map((folder): Mount => ({ is: "read", path: folder })),
    ],
    pins: pinOf(join(tree, ".git"), gitFile),
    notes: [],
  };
}

/** For a run in the user's own checkout. */
export function usersGit(folder: string, { isReadOnly }: { isReadOnly: boolean }): GitInside {
  if (!existsSync(join(folder, ".git"))) {
    const top = parentsOf(folder).find((parent) => existsSync(join(parent, ".git")));
    const note = `the repository at ${top} is outside the sandbox, so git does not work; --worktree allows commits`;
    return { mounts: [], notes: top === undefined ? [] : [note] };
  }
  const shared = sharedGitDirOf(folder);
  return {
    mounts: shared === undefined ? [] : [{ is: "read", path: shared }],
    notes: isReadOnly ? [] : [".git is read-only in the sandbox; --worktree allows commits"],
  };
}

/** The git folder of a linked worktree. It must name the worktree too, since a stranger's `.git` could name any. */
function sharedGitDirOf(folder: string): string | undefined {
  const gitFile = join(folder, ".git");
  const named = /^gitdir: (.+)/.exec(shortText(gitFile))?.[1];
  const ownDir = named && resolveIfThere(resolve(folder, named))?.real;
  if (!ownDir || basename(dirname(ownDir)) !== "worktrees") return undefined;
  const isMutual = resolve(ownDir, shortText(join(ownDir, "gitdir")).trimEnd()) === gitFile;
  return isMutual ? dirname(dirname(ownDir)) : undefined;
}

/** Empty unless it is a small, plain file. */
function shortText(path: string): string {
  const found = lstatSync(path, { throwIfNoEntry: false });
  return found?.isFile() && found.size <= limits.shortFieldLength ? readFileSync(path, "utf8") : "";
}
