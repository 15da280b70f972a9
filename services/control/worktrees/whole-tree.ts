// A checkout's tree, and the work in its submodules, of which a tree holds only a commit's id.

import { join } from "node:path";
import { limits } from "../../shared/base/limits.js";
import { commitOf, treeOf } from "../../shared/git/commits.js";
import { textOf } from "../../shared/git/output.js";
import { namesIn } from "../run-user/files.js";
import { runProgram } from "../run-user/programs.js";
import { type Filters, withTrustedDrivers } from "./drivers.js";
import { checkoutAt, gitDirsOf } from "./site.js";
import { type Checkout, gitlinkIn, type IndexEntry, snapshot } from "./snapshot.js";

export interface TreeOptions {
  filters?: Filters;
  newPath(): string;
  onUnsaved(problem: string): void;
}

/** `parents` are the paths of the submodules that lead to the checkout. */
export function wholeTreeOf(
  checkout: Checkout,
  options: TreeOptions,
  parents: string[] = [],
): Promise<string> {
  const onSubmodule = (entry: IndexEntry): Promise<string> =>
    inspectSubmodule(checkout, entry, options, parents);
  return snapshot(checkout, { ...options, onSubmodule });
}

/** Reports the work in it, and gives the commit that it is on. */
async function inspectSubmodule(
  outer: Checkout,
  entry: IndexEntry,
  options: TreeOptions,
  parents: string[],
): Promise<string> {
  const { user } = outer.git;
  const path = textOf(entry.path);
  const folder = join(outer.git.folder, path);
  const report = (problem: string): void =>
    options.onUnsaved(`the submodule ${join(...parents, path)} ${problem}`);
  if (parents.length >= limits.nestedRepositoryDepth) {
    report("is nested too deep to look at");
    return entry.id;
  }
  const { ownDir, sharedDir = "" } = (await gitDirsOf(user, folder)) ?? {};
  const head = ownDir && (await commitOf(checkoutAt(user, folder, ownDir), "HEAD"));
  if (!ownDir || !head) {
    if ((await namesIn(user, folder)).some((name) => name !== ".git"))
      report("is not checked out, but has files");
    return entry.id;
  }

  // What a look at its files writes is not kept, and in a sandbox its own objects are read-only.
  const objects = options.newPath();
  await runProgram(user, ["mkdir", "--", objects]);
  const env = {
    GIT_OBJECT_DIRECTORY: objects,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(sharedDir, "objects")),
  };
  const { git } = await withTrustedDrivers(checkoutAt(user, folder, ownDir).with({ env }), options.filters);
  const atBase = await gitlinkIn(outer.git, outer.base, path);
  const base = (atBase && (await commitOf(git, atBase))) ?? head;
  const tree = await wholeTreeOf({ git, ownDir, head, base }, options, [...parents, path]);
  if (tree !== (await treeOf(git, head))) report("has uncommitted changes");
  // Its git folder goes with the worktree, and so do its branches and its stash.
  const own = ["--ignore-missing", head, "--branches", "refs/stash", "--not", "--remotes"];
  if (await git.run(["rev-list", "--max-count=1", ...own, ...(atBase ? [atBase] : []), "--"]))
    report("has commits that are on no remote");
  return head;
}
