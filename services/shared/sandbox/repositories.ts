// What git takes for a repository, in the terms of `find`, which follows no link. Git runs the commands in a
// repository's settings, so an agent must neither change one nor leave one behind.

export const disabledSuffix = ".disabled";

/** A `.git` or a bare repository that was there before anything ran in the sandbox. */
export interface KnownRepository {
  path: string;
  inode: string;
  /** Its ctime in seconds, if it could be unlinked and its inode's number used again. A folder with files cannot. */
  changedAt?: string;
}

export const isDotGit: string[] = ["-iname", ".git"];

/** Git also works in a folder that is itself a git folder. This says so of one that has a HEAD. */
export const bareTest = "test -e commondir || { test -e objects && test -e refs; }";

export const isBareHead: string[] = ["-name", "HEAD", "-execdir", "/bin/sh", "-c", bareTest, ";"];

export const isClosedFolder: string[] = ["-type", "d", "!", "(", "-readable", "-executable", ")"];

export function isAnyOf(known: KnownRepository[]): string[] {
  const tests = known.flatMap(({ path, inode, changedAt }) => {
    // A bare one may be a stranger's, and as a `.git` it would run at a `git status` above it.
    const isSameKind = /\/\.git$/i.test(path) ? isDotGit : ["!", ...isDotGit];
    const isUnchanged = changedAt === undefined ? [] : ["!", "-newerct", `@${changedAt}`];
    return ["-inum", inode, ...isSameKind, ...isUnchanged, "-o"];
  });
  return ["(", ...tests, "-false", ")"];
}

/** Each branch is a test with its actions. An entry takes the first that holds. */
export function findArguments(folders: string[], branches: string[][]): string[] {
  return [...folders, "-ignore_readdir_race", ...branches.flatMap((branch) => [...branch, "-o"]), "-true"];
}
