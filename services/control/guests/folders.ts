// The node's folders that a guest gets. Git there follows the rules of a sandbox.
import { dirname } from "node:path";
import type { Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { limits } from "../../shared/base/limits.js";
import { guestFolderOf } from "../../shared/launch/guest.js";
import type { Mount } from "../../shared/linux/bubblewrap.js";
import { bootId } from "../../shared/linux/proc.js";
import { realOf, resolvePath } from "../../shared/linux/real-paths.js";
import { seccompFilter } from "../../shared/linux/seccomp.js";
import { arrange, outsideOf } from "../../shared/sandbox/arrange.js";
import { ownGit, usersGit } from "../../shared/sandbox/git-mounts.js";
import { grantsOf } from "../../shared/sandbox/grants.js";
import { type AttemptRecord, layoutOf } from "../../shared/sandbox/layout.js";
import { findRepositories, mountsOf, pinsFor } from "../../shared/sandbox/pins.js";
import { writeFileAs } from "../run-user/files.js";
import { runProgram } from "../run-user/programs.js";
import { type RunUser, workDirOf } from "../run-user/run-user.js";
import { homeIn } from "./container.js";
import type { GuestMount, GuestPlace } from "./place.js";

export interface FolderOptions {
  user: RunUser;
  stateDir: string;
  runtimeSocket: string;
  nowMs: number;
}

/** It also notes the repositories that are there, so that the attempt's end can disable any new one. */
export async function prepareFolders(
  { user, stateDir, runtimeSocket, nowMs }: FolderOptions,
  launch: Launch,
  attempt: number,
): Promise<Pick<GuestPlace, "worktree" | "workDir" | "mounts">> {
  const sessionFolder = resolvePath(workDirOf(stateDir, launch.sessionId)).real;
  const layout = layoutOf(sessionFolder);
  const workDir = guestFolderOf(sessionFolder);
  const runFolder = launch.createWorktree ? layout.tree : launch.worktree;
  const guarded = { stateDir, socketDir: dirname(runtimeSocket), home: user.env().HOME };
  const { writable } = grantsOf(launch, runFolder, guarded);
  const worktree = realOf(runFolder);

  const [repositories] = await Promise.all([
    findRepositories((args) => runProgram(user, ["find", ...args]), writable),
    runProgram(user, ["mkdir", "-p", "--", layout.root, homeIn(workDir)], { env: { LC_ALL: "C" } }),
  ]);
  const startedAt = Math.floor(nowMs / 1000);
  const record: AttemptRecord = { folders: writable, repositories, startedAt, bootId: bootId(), inits: [] };
  await Promise.all([
    writeFileAs(user, layout.emptyFile, ""),
    writeFileAs(user, layout.seccompFile, seccompFilter()),
    writeFileAs(user, layout.attemptRecord(attempt), JSON.stringify(record), { isSynced: true }),
  ]);

  const git = launch.createWorktree
    ? ownGit(layout, JSON.parse(await user.readText(layout.borrowedList, limits.frameBytes)))
    : usersGit(worktree, { isReadOnly: false });
  const kept = repositories.map(({ path }) => path);
  const mounts: Mount[] = [
    ...[workDir, ...writable].map((path): Mount => ({ is: "write", path })),
    ...outsideOf(writable, git.mounts),
    ...mountsOf(pinsFor(kept, git.pins)),
  ];
  return { worktree, workDir, mounts: arrange(mounts, []).flatMap(asGuestMount) };
}

function asGuestMount(mount: Mount): GuestMount[] {
  if (mount.is !== "read" && mount.is !== "write") return [];
  return [{ source: mount.source ?? mount.path, path: mount.path, isWritable: mount.is === "write" }];
}
