// What removing a worktree would lose, and the removal.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Worktree } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { messageOf } from "../../shared/base/errors.js";
import { commitOf } from "../../shared/git/commits.js";
import { shortCommit } from "../../shared/git/output.js";
import { realOf } from "../../shared/linux/real-paths.js";
import { removeAs } from "../run-user/files.js";
import { runProgram } from "../run-user/programs.js";
import type { State } from "../session/state.js";
import { createLocks } from "../store/locks.js";
import type { Range } from "./changes.js";
import { withTrustedDrivers } from "./drivers.js";
import type { Git } from "./git.js";
import { isUndone } from "./landed.js";
import { commitsBeyond } from "./left-work.js";
import { isMerged, otherRefs } from "./merged.js";
import { deleteRefs, removeRefLock } from "./refs.js";
import { hasFolder, locate, type Site } from "./site.js";

const repositoryLocks = createLocks();

/** Git fails if it meets the record of a worktree that another git is writing or deleting. */
export function holdingRepository<T>(repository: Git, work: () => Promise<T>): Promise<T> {
  return repositoryLocks.hold(repository.folder, work);
}

/** Why removing a worktree with its branch and refs would lose work, if it would. */
export async function workAtStake(site: Site, state: State, present: Worktree): Promise<string | undefined> {
  const { base, result, unsaved } = present;
  const [located, isThere] = [await locate(site), await hasFolder(site)];
  // Nothing is left to lose.
  if (!isThere && (located === undefined || (result === undefined && state.landing))) return undefined;
  if (!located || !base || !result) return unsaved.join("; ");
  const { git } = await withTrustedDrivers(located.repository, site.filters);
  const unlanded = await unlandedWork(site, git, state, { ...present, base, result });
  return [...unsaved, ...(unlanded ? [unlanded] : [])].join("; ") || undefined;
}

async function unlandedWork(
  site: Site,
  git: Git,
  state: State,
  present: Worktree & Range,
): Promise<string | undefined> {
  const { base, result, branch } = present;
  const unlanded = await whyNotLanded(git, state, result);
  if (unlanded && !(await isMerged(git, { base, result }, branch))) {
    // A session of release 0.1.0 has no saved result, and is kept in that release's words.
    if (state.saved?.result === undefined && present.uncommitted)
      return `${site.path} has uncommitted changes`;
    return `${unlanded}; review it with \`jaah diff ${site.sessionId}\`, and land it with \`jaah land ${site.sessionId}\``;
  }
  const tip = await commitOf(git, `refs/heads/${site.branch}`);
  if (tip === undefined || tip === present.head) return undefined;
  const lacking = await commitsBeyond(git, tip, { base, result }, otherRefs(""));
  if (lacking.length === 0 || (await isMerged(git, { base, result: tip }, ""))) return undefined;
  return `${site.branch} has commits that are neither in the result nor on another branch`;
}

async function whyNotLanded(
  git: Git,
  { sessionId, landing }: State,
  result: string,
): Promise<string | undefined> {
  if (landing === undefined) return "its result was never landed";
  if (landing.result !== result) return "its result has changed since it was landed";
  if (!(await isUndone(git, sessionId, landing))) return undefined;
  return `its landing was undone, as no branch or tag has the commit ${shortCommit(landing.commit)} any more`;
}

/** Removes the folder and git's record of it, even if it is locked or has submodules. Hold the site. */
export async function removeFolder({ user, path, madeAt }: Site, repository: Git | undefined): Promise<void> {
  // The rename comes first, so that a crash leaves no half of a worktree for a save to take as the result.
  const bin = `${path}.removed`;
  await removeAs(user, bin);
  if (existsSync(path)) {
    await runProgram(user, ["chmod", "u+rwx", "--", dirname(path)]).catch(() => {});
    await runProgram(user, ["mv", "--", path, bin]);
  }
  // Git's record has the old place of a state folder that was moved. It has none for a worktree that it has pruned.
  for (const place of new Set([path, madeAt])) {
    if (repository === undefined || existsSync(place)) continue;
    const forget = ["worktree", "remove", "--force", "--force", place];
    await holdingRepository(repository, () =>
      repository.run(forget).catch(() => removeTornRecord(repository, place)),
    ).catch(() => {});
  }
  await removeAs(user, bin);
}

/**
 * A `git worktree add` that is killed may leave its record with an empty `commondir`.
 * Git then refuses to list, add or remove any worktree of the repository, that one included.
 */
async function removeTornRecord({ user, folder }: Git, place: string): Promise<void> {
  const link = join(realOf(dirname(place)), basename(place), ".git");
  const script = `for record in "$1"/worktrees/*; do
    if test ! -s "$record/commondir" && grep -qsxF -- "$2" "$record/gitdir"; then rm -rf -- "$record"; fi
  done`;
  await runProgram(user, ["sh", "-c", script, "sh", folder, link]);
}

/** Removes the session's refs and its branch. A branch that the agent made stays. Hold the site. */
export async function removeRefs({ sessionId, branch, path, madeAt }: Site, repository: Git): Promise<void> {
  // They are the original's, if this state folder is a copy.
  if (madeAt !== path && existsSync(madeAt)) return;
  await holdingRepository(repository, async () => {
    await deleteRefs(repository, sessionId);
    await removeRefLock(repository, `refs/heads/${branch}`);
    await repository.run(["branch", "--delete", "--force", branch]).catch((error) => {
      // It may be checked out elsewhere by now, or gone. Any other failure calls for another try.
      const isRefused = error.exitCode === 1 && !messageOf(error).includes("packed-refs.lock");
      if (!isRefused) throw error;
    });
  });
}
