// `.worktreeinclude` lists, as .gitignore does, the ignored files that a new worktree needs: a `.env`, or Husky's hooks.
import { join } from "node:path";
import { messageOf } from "../../shared/base/errors.js";
import { decodeText } from "../../shared/base/text-file.js";
import { named, nulSeparated } from "../../shared/git/output.js";
import { namesIn, withScratch, writeFileAs } from "../run-user/files.js";
import { runProgram } from "../run-user/programs.js";
import { recordCopies } from "./copied-files.js";
import { type Git, gitIn } from "./git.js";
import type { Site } from "./site.js";

const listName = ".worktreeinclude";

/** Copies them from the source into a worktree that has no untracked file yet. Gives notes. */
export async function copyIncluded(worktree: Git, site: Site): Promise<string[]> {
  const { user, source, path } = site;
  if (!(await namesIn(user, source)).includes(listName)) return [];
  try {
    const tracked = new Set(await worktree.list(["ls-files", "-z"]));
    const files = (await includedIn(site)).filter((file) => !tracked.has(file));
    if (files.length === 0) return [];
    const copy = 'cd "$1" && exec xargs -0 cp -RPp --parents -t "$2" --';
    await runProgram(user, ["sh", "-c", copy, "sh", source, path], { input: nulSeparated(files) });
    const exposed = await removeExposed(worktree);
    await recordCopies(
      worktree,
      site,
      files.filter((file) => !exposed.has(file)),
    );
    if (exposed.size === 0) return [];
    return [
      `${listName} lists files that the base does not ignore, so they were not copied: ${named([...exposed])}`,
    ];
  } catch (error) {
    throw new Error(`${listName}: ${messageOf(error)}`);
  }
}

/** The base may ignore less than the source does. The agent would commit such a file with all the rest. */
async function removeExposed(worktree: Git): Promise<Set<string>> {
  const exposed = await worktree.list(["ls-files", "-z", "--others", "--exclude-standard"]);
  if (exposed.length > 0) await worktree.run(["clean", "--quiet", "--force", "--force", "-d"]);
  return new Set(exposed);
}

async function includedIn({ user, source, workDir }: Site): Promise<string[]> {
  const git = gitIn(user, source);
  // Git reads no UTF-16.
  const patterns = decodeText(await runProgram(user, ["cat", "--", join(source, listName)]), source);
  const listed = await withScratch(user, workDir, async (newPath) => {
    const file = newPath();
    await writeFileAs(user, file, patterns);
    return git.list(["ls-files", "-z", "--others", "--ignored", `--exclude-from=${file}`]);
  });
  // With `./`, a name that starts with a colon is no pathspec.
  const input = nulSeparated(listed.map((file) => `./${file}`));
  const ignored = await git
    .list(["check-ignore", "-z", "--stdin", "--no-index"], { input })
    .catch((error) => (error.exitCode === 1 ? [] : Promise.reject(error)));
  return ignored.map((file) => file.slice("./".length));
}
