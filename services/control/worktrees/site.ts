// Where a session's worktree and its repository are now. Either may have been moved, removed or broken since.

import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { linesOf } from "../../shared/git/output.js";
import { isConfined } from "../../shared/launch/guest.js";
import { layoutOf } from "../../shared/sandbox/layout.js";
import { type RunUser, workDirOf } from "../run-user/run-user.js";
import { phaseOf } from "../session/queries.js";
import type { State } from "../session/state.js";
import { createLocks } from "../store/locks.js";
import type { Filters } from "./drivers.js";
import { type Git, gitIn, offline } from "./git.js";

/** A session's worktree, as its records have it. */
export interface Site {
  user: RunUser;
  sessionId: string;
  workDir: string;
  /** In this state folder, which may have been moved or copied since `madeAt`. */
  path: string;
  madeAt: string;
  /** The checkout or bare repository that it was made from. */
  source: string;
  /** Unset for a session of release 0.1.0, as `filters` is. */
  gitDir?: string;
  filters?: Filters;
  branch: string;
  /** Its agent is in a sandbox or a guest. Unset if the records do not say, as a damaged session's may not. */
  confined?: boolean;
  /** A file that is there from before the worktree is made until the start or the resume is stored. */
  unreadyMarker?: string;
}

export function newSite(user: RunUser, stateDir: string, sessionId: string): Site {
  const workDir = workDirOf(stateDir, sessionId);
  const path = join(workDir, "tree");
  const names = { branch: `jaah/${sessionId}`, unreadyMarker: join(workDir, "unready-0") };
  return { user, sessionId, workDir, path, madeAt: path, source: path, ...names };
}

/** The marker's name goes out of date once the session goes on, so one that a crash has left does no harm. */
export function siteOf(user: RunUser, stateDir: string, state: State): Site {
  const site = newSite(user, stateDir, state.sessionId);
  const { path = site.path, repository = site.path } = state.settings.worktree ?? {};
  const isEnded = phaseOf(state) === "ended";
  const unreadyMarker = isEnded ? join(site.workDir, `unready-${state.lastSeq}`) : undefined;
  const confined = state.settings.worktree && isConfined(state.settings);
  return { ...site, madeAt: path, source: repository, unreadyMarker, confined };
}

export function isUnready({ unreadyMarker }: Site): boolean {
  return unreadyMarker !== undefined && existsSync(unreadyMarker);
}

export async function hasFolder(site: Site): Promise<boolean> {
  return !isUnready(site) && (await site.user.isDirectory(site.path));
}

export function isConfinedSite({ confined, workDir }: Site): boolean {
  return confined ?? existsSync(layoutOf(workDir).root);
}

const siteLocks = createLocks();

/** Keeps the service's own changes of one worktree and its refs apart. */
export function holdingSite<T>({ path }: Site, work: () => Promise<T>): Promise<T> {
  return siteLocks.hold(path, work);
}

export interface Located {
  /** Git in the shared git folder, for commits and refs. */
  repository: Git;
  /** The worktree's own git folder, with its HEAD and index. Unset if it is gone, or no longer linked. */
  ownDir?: string;
}

/** Undefined if the repository is gone. */
export async function locate(site: Site): Promise<Located | undefined> {
  const { user, gitDir } = site;
  const linkFolder = isConfinedSite(site) ? dirname(layoutOf(site.workDir).ordinaryGitFile) : site.path;
  const found = await gitDirsOf(user, linkFolder);
  const recorded = gitDir !== undefined && (await user.isDirectory(gitDir)) ? gitDir : undefined;
  const isLinked =
    found && found.ownDir !== found.sharedDir && found.sharedDir === (recorded ?? found.sharedDir);
  if (isLinked) return { repository: repositoryAt(user, found.sharedDir), ownDir: found.ownDir };
  const source = site.source === site.path ? linkFolder : site.source;
  const sharedDir = recorded ?? (await gitDirsOf(user, source))?.sharedDir;
  return sharedDir === undefined ? undefined : { repository: repositoryAt(user, sharedDir) };
}

export async function needRepository(site: Site): Promise<Located> {
  const located = await locate(site);
  if (located) return located;
  // If git itself is what is missing, this says so.
  await gitIn(site.user, "/").run(["--version"]);
  const advice = isConfinedSite(site)
    ? "move it back, as the sandbox borrows its objects"
    : "run `git worktree repair` in it";
  throw new Error(`git finds no repository at ${site.source}; if it has moved, ${advice}`);
}

export function repositoryAt(user: RunUser, gitDir: string): Git {
  return gitIn(user, gitDir, { env: { ...offline, GIT_DIR: gitDir } });
}

/** Git on a folder's files. It is told both places, so that no setting can point it elsewhere. */
export function checkoutAt(user: RunUser, path: string, gitDir: string): Git {
  return gitIn(user, path, { env: { ...offline, GIT_DIR: gitDir, GIT_WORK_TREE: path } });
}

/** The git folders of a checkout or a bare repository, and never those of one that it lies in. */
export async function gitDirsOf(
  user: RunUser,
  folder: string,
): Promise<{ ownDir: string; sharedDir: string } | undefined> {
  const ask = (GIT_DIR: string): Promise<string> =>
    gitIn(user, folder, { env: { GIT_DIR } }).run(["rev-parse", "--absolute-git-dir", "--git-common-dir"]);
  const output = await ask(".git")
    .catch(() => ask("."))
    .catch(() => "");
  const [ownDir, shared] = linesOf(output);
  if (ownDir === undefined || shared === undefined) return undefined;
  // Git gives a relative path only if the two are the same.
  return { ownDir, sharedDir: shared.startsWith("/") ? resolve(shared) : ownDir };
}
