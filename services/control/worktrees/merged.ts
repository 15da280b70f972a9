// Whether a result is safe outside its session, as far as git can tell.
import { limits } from "../../shared/base/limits.js";
import { treeOf } from "../../shared/git/commits.js";
import { linesOf } from "../../shared/git/output.js";
import type { Range } from "./changes.js";
import { commitOn } from "./found-files.js";
import type { Git } from "./git.js";

/** For `rev-list`. The branches of sessions do not count, as they go with their sessions; nor does the agent's own. */
export function otherRefs(ownBranch: string): string[] {
  const own = ownBranch === "" ? [] : [`--exclude=${ownBranch}`];
  return ["--exclude=jaah/*", ...own, "--branches", "--remotes", "--tags"];
}

/** Whether a ref that outlasts the sessions contains the commit. */
export async function isOnOtherRef(git: Git, commit: string): Promise<boolean> {
  return (await git.run(["rev-list", "--max-count=1", commit, "--not", ...otherRefs(""), "--"])) === "";
}

/** `git` must run no merge driver. */
export async function isMerged(git: Git, range: Range, ownBranch: string): Promise<boolean> {
  const { base, result } = range;
  const beyond = await git.run([
    "rev-list",
    "--max-count=1",
    result,
    "--not",
    base,
    ...otherRefs(ownBranch),
    "--",
  ]);
  return beyond === "" || isSquashed(git, range, ownBranch);
}

/** Whether a branch has the result's changes in commits of its own, at its tip or before it went on. */
async function isSquashed(git: Git, { base, result }: Range, ownBranch: string): Promise<boolean> {
  const tree = await treeOf(git, result);
  // Commits that undo each other may still be worth keeping.
  if (tree === (await treeOf(git, base))) return false;
  const squashed = await commitOn(git, { parent: base, tree, message: "Compare" });
  const branches = otherRefs(ownBranch).filter((flag) => flag !== "--tags");
  const tips = linesOf(await git.run(["rev-list", "--no-walk", ...branches, "--"])).slice(
    0,
    limits.squashTargets,
  );
  for (const tip of tips.filter((commit) => commit !== base)) {
    // After a rebase, the latest of the result's commits there has all of its changes.
    const rebased = (await commitsLike(git, tip, result)).slice(0, 1);
    // Git compares patches without their white space, so a match is only a candidate.
    const candidates = new Set([tip, ...(await commitsLike(git, tip, squashed)), ...rebased]);
    for (const commit of candidates) if (await addsNothing(git, commit, result)) return true;
  }
  return false;
}

/** The commits of `tip` that have the same patch as one of `other`, latest first. */
async function commitsLike(git: Git, tip: string, other: string): Promise<string[]> {
  const flags = ["--cherry-mark", "--left-only", "--topo-order"];
  const marked = await git.run(["rev-list", ...flags, `${tip}...${other}`, "--"]);
  return linesOf(marked).flatMap((line) => (line.startsWith("=") ? line.slice(1) : []));
}

/** A conflict is a no, and so is a git before 2.38. */
async function addsNothing(git: Git, target: string, result: string): Promise<boolean> {
  const merged = await git.run(["merge-tree", "--write-tree", target, result]).catch(() => undefined);
  return merged === (await treeOf(git, target));
}
