// A checkout's files as a tree, made with a copy of its index.
import { join } from "node:path";
import { limits } from "../../shared/base/limits.js";
import { nulSeparated, textOf } from "../../shared/git/output.js";
import { runProgram } from "../run-user/programs.js";
import { type Git, settingsOf } from "./git.js";

export interface Checkout {
  git: Git;
  /** The git folder with its index, if it has one. */
  ownDir?: string;
  /** What the index holds if there is none to copy. */
  head: string;
  /** The submodules that this commit has stay submodules. */
  base: string;
  /** Paths in bytes that stay out of the tree, unless `head` has them. */
  leftOut?: ReadonlySet<string>;
}

export interface IndexEntry {
  /** As `git ls-files -v` has it: `S` if it is left out of the checkout, and lower case if it is assumed unchanged. */
  tag: string;
  isGitlink: boolean;
  id: string;
  /** In bytes, as `Git.list` gives it. */
  path: string;
}

export interface SnapshotOptions {
  newPath(): string;
  /** Gives the commit that the tree is to have for a submodule. */
  onSubmodule(entry: IndexEntry): Promise<string>;
  onUnsaved(problem: string): void;
}

const indexSettings = {
  "core.splitIndex": "false",
  "core.untrackedCache": "false",
  "core.ignoreStat": "false",
  "core.safecrlf": "false",
  "index.sparse": "false",
};

/** The same git, with an index of the service's own in one plain file. */
export function withIndex(git: Git, index: string): Git {
  return git.with({ env: { GIT_INDEX_FILE: index }, settings: indexSettings });
}

export async function snapshot(checkout: Checkout, options: SnapshotOptions): Promise<string> {
  const index = options.newPath();
  const git = withIndex(checkout.git, index);
  const entries = await copyIndex({ ...checkout, git }, index);
  const isSparse = (await git.ask(["config", "--type=bool", "core.sparseCheckout"])) === "true";

  // These marks would hide a file's changes. In a sparse checkout git itself unmarks the files that are there.
  const marked = (isMarked: (tag: string) => boolean): IndexEntry[] =>
    entries.filter(({ tag }) => isMarked(tag));
  await updateEntries(
    git,
    "--no-assume-unchanged",
    marked((tag) => tag !== tag.toUpperCase()),
  );
  if (!isSparse)
    await updateEntries(
      git,
      "--no-skip-worktree",
      marked((tag) => tag.toUpperCase() === "S"),
    );

  await settleGitlinks({ ...checkout, git }, entries, options);
  await openNestedRepositories(git);
  await addAll(git, isSparse, options.onUnsaved);
  await dropLeftOut({ ...checkout, git });
  return git.run(["write-tree"]);
}

async function dropLeftOut({ git, head, leftOut }: Checkout): Promise<void> {
  if (!leftOut?.size) return;
  const flags = ["--cached", "--no-renames", "--diff-filter=A", "--name-only", "-z"];
  const added = await git.list(["diff-index", ...flags, head, "--"]);
  const unwanted = added.filter((path) => leftOut.has(path)).map((path) => ({ path }));
  await updateEntries(git, "--force-remove", unwanted);
}

export async function entriesOf(git: Git): Promise<IndexEntry[]> {
  return (await git.list(["ls-files", "-z", "--stage", "-v"])).map((line) => {
    const tab = line.indexOf("\t");
    const [tag = "", mode, id = ""] = line.slice(0, tab).split(" ");
    return { tag, isGitlink: mode === "160000", id, path: line.slice(tab + 1) };
  });
}

/** The copy has the files that were added by force, and spares git from reading those that have not changed. */
async function copyIndex({ git, ownDir, head }: Checkout, index: string): Promise<IndexEntry[]> {
  try {
    if (ownDir !== undefined) {
      // Git compares the index's own time with those of the files.
      await runProgram(git.user, ["cp", "-p", "--", join(ownDir, "index"), index]);
      return await entriesOf(git);
    }
  } catch {
    await runProgram(git.user, ["rm", "-f", "--", index]);
  }
  await git.run(["read-tree", head]);
  return entriesOf(git);
}

async function updateEntries(git: Git, flag: string, entries: Pick<IndexEntry, "path">[]): Promise<void> {
  if (entries.length === 0) return;
  await git.run(["update-index", flag, "-z", "--stdin"], {
    input: nulSeparated(entries.map(({ path }) => path)),
  });
}

async function putEntries(git: Git, lines: string[]): Promise<void> {
  if (lines.length > 0) await git.run(["update-index", "-z", "--index-info"], { input: nulSeparated(lines) });
}

/** The commit that another commit has for a submodule. */
export function gitlinkIn(git: Git, commit: string, path: string): Promise<string | undefined> {
  return git
    .run(["--literal-pathspecs", "ls-tree", commit, "--", path])
    .then((line) => /^160000 commit (\w+)/.exec(line)?.[1]);
}

/** A link that is neither declared nor in the base is a repository that the agent has nested, and added. */
async function settleGitlinks(
  { git, base }: Checkout,
  entries: IndexEntry[],
  { onSubmodule }: SnapshotOptions,
): Promise<void> {
  const links = entries.filter(({ isGitlink, tag }) => isGitlink && tag.toUpperCase() !== "S");
  if (links.length === 0) return;
  const declared = Object.values(await settingsOf(git, "^submodule\\..*\\.path$", ["--file", ".gitmodules"]));
  const nested: IndexEntry[] = [];
  const submodules: IndexEntry[] = [];
  for (const link of links) {
    const path = textOf(link.path);
    if (!(await git.user.isDirectory(join(git.folder, path)))) continue;
    if (declared.includes(path) || (await gitlinkIn(git, base, path)))
      submodules.push({ ...link, id: await onSubmodule(link) });
    else nested.push(link);
  }
  await updateEntries(git, "--force-remove", nested);
  await putEntries(
    git,
    submodules.map(({ id, path }) => `160000 ${id}\t${path}`),
  );
  // Or `git add` would run `git status` in each, with the drivers that are set there.
  await updateEntries(git, "--assume-unchanged", submodules);
}

/**
 * Git takes a folder for a plain one once the index has a file in it. So each nested repository gets an entry
 * for a file that is not there, which `git add` drops again.
 */
async function openNestedRepositories(git: Git): Promise<void> {
  for (let depth = 0; depth <= limits.nestedRepositoryDepth; depth++) {
    const untracked = await git.list(["ls-files", "-z", "--others", "--exclude-standard"]);
    const repositories = untracked.filter((path) => path.endsWith("/"));
    if (repositories.length === 0) return;
    const empty = await git.run(["hash-object", "-w", "--stdin"]);
    await putEntries(
      git,
      repositories.map((folder) => `100644 ${empty}\t${folder}.jaah-placeholder`),
    );
  }
  throw new Error(`repositories are nested more than ${limits.nestedRepositoryDepth} deep`);
}

/** What cannot be read is reported, and the rest is saved. */
async function addAll(git: Git, isSparse: boolean, onUnsaved: (problem: string) => void): Promise<void> {
  let complaints: string[] = [];
  const onStderr = (text: string): void => {
    complaints = text.split("\n").filter((line) => /^(error: |warning: could not open directory)/.test(line));
  };
  const added = await git.ask(["add", "--all", "--ignore-errors", ...(isSparse ? ["--sparse"] : [])], {
    onStderr,
  });
  if (added === undefined || complaints.length > 0)
    onUnsaved(`git could not add every file: ${complaints.slice(0, 3).join("; ")}`);
}
