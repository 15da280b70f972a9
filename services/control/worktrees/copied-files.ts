// The files that `.worktreeinclude` brought. They are often secrets, and an agent may rewrite what ignores them.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fieldsOf, named, nulSeparated } from "../../shared/git/output.js";
import { removeAs } from "../run-user/files.js";
import { runProgram } from "../run-user/programs.js";
import type { Git } from "./git.js";
import type { LeftWork } from "./left-work.js";
import type { Site } from "./site.js";
import { withIndex } from "./snapshot.js";

/** A git index beside the worktree. It has the files' names and hashes, and the repository gets none of their content. */
export function copiesRecordOf({ workDir }: Pick<Site, "workDir">): string {
  return join(workDir, "copied-files");
}

/** Adds to the record, so a worktree that is made anew still knows a file that the agent has committed. */
export async function recordCopies(git: Git, site: Site, paths: string[]): Promise<void> {
  // Git lists a nested repository as one folder.
  const folders = paths.filter((path) => path.endsWith("/"));
  const files = [...paths.filter((path) => !path.endsWith("/")), ...(await filesIn(site, folders))];
  await removeAs(site.user, `${copiesRecordOf(site)}.lock`);
  const update = ["update-index", "--add", "--remove", "--replace", "--info-only", "-z", "--stdin"];
  await withIndex(git, copiesRecordOf(site)).run(update, { input: nulSeparated(files) });
}

async function filesIn({ user, path }: Site, folders: string[]): Promise<string[]> {
  if (folders.length === 0) return [];
  const find = 'cd "$1" && exec xargs -0 -I{} find ./{} -name .git -prune -o -type f,l -print0';
  const found = await runProgram(user, ["sh", "-c", find, "sh", path], { input: nulSeparated(folders) });
  return fieldsOf(found, "latin1").map((file) => file.slice("./".length));
}

/** In bytes, as `Git.list` gives them. */
export async function copiedPaths(git: Git, site: Site): Promise<Set<string>> {
  if (!existsSync(copiesRecordOf(site))) return new Set();
  return new Set(await withIndex(git, copiesRecordOf(site)).list(["ls-files", "-z"]));
}

/** What has become of the copies. `commits` selects the run's own, for `rev-list`. */
export async function copiesReport(
  git: Git,
  site: Site,
  { copied, commits }: { copied: Set<string>; commits: string[] },
): Promise<LeftWork> {
  const report: LeftWork = { unsaved: [], notes: [] };
  if (copied.size === 0) return report;
  // A file that a later commit deletes is pushed all the same.
  const committed = new Set((await pathsAddedBy(git, commits)).filter((path) => copied.has(path)));
  if (committed.size > 0)
    report.unsaved.push(
      `the run's commits hold what .worktreeinclude copied, which may be secret; take it out of them: ${named([...committed])}`,
    );

  const record = withIndex(git, copiesRecordOf(site));
  const deleted = new Set(await record.list(["ls-files", "-z", "--deleted"]));
  // Git compares a link with its stored target, which the record does not have, and so would call it changed.
  const entries = await record.list(["ls-files", "-z", "--stage"]);
  const links = new Set(
    entries
      .filter((entry) => entry.startsWith("120000 "))
      .map((entry) => entry.slice(entry.indexOf("\t") + 1)),
  );
  const changed = (await record.list(["ls-files", "-z", "--modified"])).filter(
    (path) => !deleted.has(path) && !committed.has(path) && !links.has(path),
  );
  if (changed.length > 0)
    report.notes.push(
      `what .worktreeinclude copied is no part of the result, so changes to it go with the worktree: ${named(changed)}`,
    );
  return report;
}

async function pathsAddedBy(git: Git, commits: string[]): Promise<string[]> {
  const input = `${await git.run(["rev-list", "--ignore-missing", ...commits, "--"])}\n`;
  const flags = ["-r", "-c", "--root", "--no-commit-id", "--no-renames", "--diff-filter=A", "--name-only"];
  return git.list(["diff-tree", "--stdin", "-z", ...flags], { input });
}
