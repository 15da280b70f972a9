// Agents fill a session's work folder, so root never walks it: all is done there with their own rights.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { rmdir } from "node:fs/promises";
import { join } from "node:path";
import { runProgram } from "./programs.js";
import type { RunUser } from "./run-user.js";

export async function writeFileAs(
  user: RunUser,
  path: string,
  input: Uint8Array | string,
  { isSynced = false }: { isSynced?: boolean } = {},
): Promise<void> {
  await runProgram(user, ["dd", `of=${path}`, "bs=64k", "status=none", ...(isSynced ? ["conv=fsync"] : [])], {
    input,
    env: { LC_ALL: "C" },
  });
}

/** The names in a folder. None if it cannot be read. */
export async function namesIn(user: RunUser, folder: string): Promise<string[]> {
  const listing = await runProgram(user, ["ls", "-A", "--", folder]).catch(() => "");
  return listing.toString().split("\n").filter(Boolean);
}

/** Removes a folder or a file, if it is there. Read-only folders, as in Go's module cache, are no obstacle. */
export async function removeAs(user: RunUser, path: string): Promise<void> {
  const remove = (): Promise<unknown> => runProgram(user, ["rm", "-rf", "--", path]);
  await remove().catch(() => openFolders(user, path).then(remove));
}

/** The work folder itself lies in a folder of the service's. */
export async function removeWorkDir(user: RunUser, path: string): Promise<void> {
  if (!existsSync(path)) return;
  const empty = (): Promise<unknown> => runProgram(user, ["find", path, "-mindepth", "1", "-delete"]);
  await empty().catch(() => openFolders(user, path).then(empty));
  await rmdir(path);
}

async function openFolders(user: RunUser, path: string): Promise<void> {
  const closed = ["-type", "d", "!", "-perm", "-u=rwx"];
  // What stays closed makes the removal fail, which then names it.
  await runProgram(user, ["find", path, ...closed, "-exec", "chmod", "u+rwx", "{}", ";"]).catch(() => {});
}

export function scratchFolderOf(workDir: string): string {
  return join(workDir, "git-scratch");
}

/**
 * Gives `work` names for temporary files in a work folder, and removes those files, with any that a crash has left.
 * Calls for one folder must not overlap. No name is used twice, as a program may outlive its service for a moment.
 */
export async function withScratch<T>(
  user: RunUser,
  workDir: string,
  work: (newPath: () => string) => Promise<T>,
): Promise<T> {
  const folder = scratchFolderOf(workDir);
  await runProgram(user, ["mkdir", "-p", "--", folder]);
  try {
    return await work(() => join(folder, randomUUID()));
  } finally {
    await removeAs(user, folder).catch(() => {});
  }
}
