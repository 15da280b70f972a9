// Makes a worktree: for a new session, or anew from a session's result.

import { create } from "@bufbuild/protobuf";
import { type WorktreeOrigin, WorktreeOriginSchema } from "../../../gen/jaah/store/v1/records_pb.js";
import { commitOf } from "../../shared/git/commits.js";
import { removeAs, removeWorkDir } from "../run-user/files.js";
import { prepareSandboxGit } from "./agent-git-dir.js";
import type { Range } from "./changes.js";
import { withTrustedDrivers } from "./drivers.js";
import { type Git, gitIn, offline } from "./git.js";
import { hooksNotes } from "./hooks-note.js";
import { copyIncluded } from "./included-files.js";
import { insideOf, setAgentHead } from "./inside.js";
import type { Plan } from "./plan.js";
import { removeRefLock, setRefs } from "./refs.js";
import { holdingRepository, removeFolder, removeRefs } from "./removal.js";
import { isConfinedSite, isUnready, locate, repositoryAt, type Site } from "./site.js";
import { fillSubmodules } from "./submodules.js";
import { markUnready, unreadyGitDir } from "./unready-marker.js";

/** Call `markReady` once the session is stored, or `discardWorktree` if it is not, this call's failure included. */
export async function createWorktree({ site, base, hasSetup, confined }: Plan): Promise<WorktreeOrigin> {
  const { user, source, path, branch, gitDir, filters } = site;
  await discardWorktree(site);
  await markUnready(site, gitDir);
  const repository = repositoryAt(user, gitDir);
  // From the source, whose sparse checkout the worktree gets too. The slow checkout holds up no other session.
  const add = ["worktree", "add", "--quiet", "--no-checkout", "-b", branch, path, base];
  await holdingRepository(repository, () => gitIn(user, source).run(add));
  await setRefs(repository, site.sessionId, { base, exported: confined ? base : undefined });
  const git = gitIn(user, path);
  await git.run(["reset", "--quiet", "--hard"]);
  const notes = [
    ...(await fillSubmodules(git, { source, addresses: confined ? "local" : "configured" })),
    ...(await copyIncluded(git, site)),
    // A set-up may install them. Each save looks again.
    ...(hasSetup ? [] : await hooksNotes(site)),
    ...(await identityNotes(git)),
  ];
  if (confined) await prepareSandboxGit(git, site);
  return create(WorktreeOriginSchema, { repository: source, path, branch, base, notes, gitDir, filters });
}

/** Leaves no folder, branch or ref of a session that was never stored. */
export async function discardWorktree(site: Site): Promise<void> {
  if (!isUnready(site)) return;
  // A new try may name another repository, whose branch of this name is not ours.
  const gitDir = await unreadyGitDir(site);
  const repository = (await locate({ ...site, gitDir, source: site.path }))?.repository;
  await removeFolder(site, repository);
  if (repository) await removeRefs(site, repository);
  await removeWorkDir(site.user, site.workDir);
}

/** The uncommitted work is staged there. Until the resume is stored, the folder counts as missing. Hold the site. */
export async function recreateWorktree(
  site: Site,
  repository: Git,
  { branch, head, base, result }: Range & { branch: string; head: string },
): Promise<void> {
  const { user, path, source } = site;
  await markUnready(site, repository.folder);
  await removeFolder(site, repository);
  const from = (await user.isDirectory(source)) && source !== path ? gitIn(user, source) : repository;
  const add = (...where: string[]): Promise<string> =>
    holdingRepository(repository, () => from.run(["worktree", "add", "--quiet", "--no-checkout", ...where]));
  const isFree = (await commitOf(repository, `refs/heads/${site.branch}`)) === undefined;
  if (isFree) await removeRefLock(repository, `refs/heads/${site.branch}`);
  // Its branch may be checked out elsewhere by now, or have other commits.
  const onBranch = branch ? [path, branch] : isFree ? ["-b", site.branch, path, head] : undefined;
  const detached = (): Promise<string> => add("--detach", path, head);
  await (onBranch ? add(...onBranch).catch(detached) : detached());

  const { git } = await withTrustedDrivers(gitIn(user, path), site.filters);
  if (isConfinedSite(site)) return fillForSandbox(site, git, { head, base, result });
  await git.run(["read-tree", "--reset", "-u", result], { env: offline });
  await fillSubmodules(git, { source, addresses: { base } });
  await copyIncluded(git, site);
}

/** Outside, only the base is checked out: a link of the agent's could lead the copies elsewhere. */
async function fillForSandbox(
  site: Site,
  git: Git,
  { head, base, result }: Range & { head: string },
): Promise<void> {
  await git.run(["read-tree", "--reset", "-u", base], { env: offline });
  await fillSubmodules(git, { source: site.source, addresses: "local" });
  await copyIncluded(git, site);
  await prepareSandboxGit(git, site);
  await git.run(["read-tree", "--reset", "-i", head], { env: offline });
  await setRefs(git, site.sessionId, { exported: head });

  const inside = await insideOf(site, "write");
  await setAgentHead(inside, site.branch, head);
  const checkout = await inside.checkout();
  await checkout.run(["read-tree", base]);
  await checkout.run(["read-tree", "--reset", "-u", result]);
}

/** A stored session does not heed the marker, so a failure to remove it does no harm. */
export async function markReady({ user, unreadyMarker }: Site): Promise<void> {
  if (unreadyMarker) await removeAs(user, unreadyMarker).catch(() => {});
}

/** A person hears this from git. `run_as` is nobody's login, and so seldom has an identity. */
async function identityNotes(git: Git): Promise<string[]> {
  const { name } = git.user;
  if (name === undefined || (await git.run(["var", "GIT_COMMITTER_IDENT"]).catch(() => undefined))) return [];
  return [
    `git has no identity for ${name}, so the agent cannot commit, though its work is saved; set user.name and user.email with \`sudo git config --system\``,
  ];
}
