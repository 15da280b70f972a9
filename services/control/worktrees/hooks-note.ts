// Husky and its like keep hooks in an ignored folder of each checkout, which a new worktree lacks.
import { resolve } from "node:path";
import { type Git, gitIn } from "./git.js";
import { isConfinedSite, type Site } from "./site.js";

const opening = "the repository's git hooks are missing in the worktree";

export async function hooksPathOf(git: Git): Promise<string | undefined> {
  const listed = await git.ask(["config", "--type=path", "--get-all", "core.hooksPath"]);
  // The last is this very command's own setting.
  return listed?.split("\n").at(-2);
}

/** The folder that `core.hooksPath` names for a checkout, if it is set and not there. */
async function missingHooksFolder(git: Git): Promise<string | undefined> {
  const path = await hooksPathOf(git);
  return path && !(await git.user.isDirectory(resolve(git.folder, path))) ? path : undefined;
}

export async function hooksNotes({ user, source, path }: Site): Promise<string[]> {
  const missing = await missingHooksFolder(gitIn(user, path));
  if (missing === undefined || !(await user.isDirectory(resolve(source, missing)))) return [];
  return [
    `${opening}, so commits there are not checked; list ${missing} in .worktreeinclude, or install them with --setup`,
  ];
}

/** The notes from a worktree's making, with the one on hooks as it is now: a set-up may have installed them, or not. */
export async function notesThatHold(site: Site, notes: readonly string[]): Promise<string[]> {
  if (isConfinedSite(site)) return [...notes];
  const others = notes.filter((note) => !note.startsWith(opening));
  return [...others, ...(await hooksNotes(site).catch(() => []))];
}
