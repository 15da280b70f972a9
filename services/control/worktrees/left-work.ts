// Work that an agent has left beside its files: on another branch, in a stash, or in an unfinished operation.
import { limits } from "../../shared/base/limits.js";
import { commitOf } from "../../shared/git/commits.js";
import { isCommitId, linesOf } from "../../shared/git/output.js";
import { namesIn } from "../run-user/files.js";
import type { Git } from "./git.js";

export interface LeftWork {
  /** What would go with the worktree. */
  unsaved: string[];
  /** What stays in the repository. */
  notes: string[];
}

interface Sought {
  ownDir: string;
  /** The branch that the worktree was made with, and the one that it is on. */
  branches: string[];
  base: string;
  result: string;
  /** The stash is the agent's own, and so goes with the worktree. The caller then looks at the branches itself. */
  isOwnRepository: boolean;
}

const operations = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
};

export async function leftWork(git: Git, sought: Sought): Promise<LeftWork> {
  const names = await namesIn(git.user, sought.ownDir);
  const unsaved = Object.entries(operations)
    .filter(([name]) => names.includes(name))
    .map(([, operation]) => `a ${operation} is unfinished in the worktree`);
  const notes: string[] = [];

  const { left, made } = movesIn(await reflogOf(git, "HEAD"));
  for (const name of left.slice(0, limits.leftBranches)) {
    const isDetached = isCommitId(name);
    if (sought.isOwnRepository && !isDetached) continue;
    const tip = await commitOf(git, isDetached ? name : `refs/heads/${name}`);
    if (tip === undefined) continue;
    const lacking = await commitsBeyond(
      git,
      tip,
      sought,
      isDetached ? ["--branches", "--remotes", "--tags"] : [],
    );
    if (!lacking.some((commit) => made.has(commit))) continue;
    if (isDetached) unsaved.push(`the agent left the commit ${tip} on no branch`);
    else notes.push(`the branch ${name} has commits of this run that the result lacks`);
  }

  // All worktrees share one stash, whose entries name the branch that they were made on.
  for (const { commit, subject } of await reflogOf(git, "refs/stash")) {
    const branch = /^(?:WIP on|On) (\S+):/.exec(subject)?.[1];
    if (sought.isOwnRepository) unsaved.push(`the stash ${commit.slice(0, 12)} is no part of the result`);
    else if (branch && sought.branches.includes(branch))
      notes.push(`the stash ${commit.slice(0, 12)}, made on ${branch}, is no part of the result`);
  }
  return { unsaved, notes };
}

/** The commits of `tip` that the result has neither as they are nor picked. `elsewhere` names refs whose commits do not count. */
export async function commitsBeyond(
  git: Git,
  tip: string,
  { base, result }: Pick<Sought, "base" | "result">,
  elsewhere: string[],
): Promise<string[]> {
  const listed = async (...range: string[]): Promise<string[]> =>
    linesOf(await git.run(["rev-list", ...range, "--"]));
  const beyond = await listed(tip, "--not", result, base, ...elsewhere);
  if (beyond.length === 0) return [];
  // Apart, since `elsewhere` would also hide the result's commits from the comparison.
  const unpicked = new Set(await listed("--cherry-pick", "--right-only", `${result}...${tip}`));
  return beyond.filter((commit) => unpicked.has(commit));
}

interface ReflogEntry {
  commit: string;
  subject: string;
}

/** Latest first. A ref that is not there has none. */
async function reflogOf(git: Git, ref: string): Promise<ReflogEntry[]> {
  const log = await git.run(["log", "--walk-reflogs", "--format=%H %gs", ref, "--"]).catch(() => "");
  return linesOf(log).map((line) => {
    const space = line.indexOf(" ");
    return { commit: line.slice(0, space), subject: line.slice(space + 1) };
  });
}

/** The branches and detached commits that HEAD has left, and the commits that were made on it. */
function movesIn(reflog: ReflogEntry[]): { left: string[]; made: Set<string> } {
  const left = reflog.flatMap(({ subject }) => /^checkout: moving from (\S+) to /.exec(subject)?.[1] ?? []);
  const made = reflog.filter(({ subject }) =>
    /^(commit|cherry-pick|revert|am|rebase.*\((pick|continue))/.test(subject),
  );
  return { left: [...new Set(left)], made: new Set(made.map(({ commit }) => commit)) };
}
