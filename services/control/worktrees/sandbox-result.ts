// The result of a session with a sandbox: made inside, and brought out as data.

import { newId } from "../../shared/base/ids.js";
import { named } from "../../shared/git/output.js";
import { runProgram } from "../run-user/programs.js";
import { prepareSandboxGit } from "./agent-git-dir.js";
import { refsLeftInside } from "./agent-refs.js";
import { type Found, fromFiles } from "./found-files.js";
import { agentHead, bringOut, type Inside, insideOf } from "./inside.js";
import { exportBranch, isAgentAtExport, takeUpBranch } from "./sandbox-branch.js";
import { type Located, repositoryAt, type Site } from "./site.js";

export interface SandboxSave {
  base: string;
  onto?: string;
  /** Whether a person may have worked there since the last attempt. */
  isEnded: boolean;
  /** Whether nothing of the run lives, and what it left is disabled. */
  isAtRest: boolean;
  /** A launcher that shows its guest the whole repository lets the agent commit there, and not in its own git folder. */
  hasGuest: boolean;
}

export async function fromSandbox(site: Site, located: Located, save: SandboxSave): Promise<Found> {
  try {
    return await saveInside(site, located, save);
  } catch (error) {
    const note = save.isAtRest ? await replaceBrokenGitDir(site, located) : undefined;
    if (note === undefined) throw error;
    const found = await saveInside(site, located, save);
    return { ...found, notes: [note, ...found.notes] };
  }
}

/** Gives the agent a new git folder at its last saved commit, if it has made its own unusable, and says so. */
async function replaceBrokenGitDir(site: Site, { ownDir }: Located): Promise<string | undefined> {
  const { user, repository, gitDir } = await insideOf(site, "read");
  const works = (program: Promise<unknown>): Promise<boolean> =>
    program.then(
      () => true,
      () => false,
    );
  const isBroken =
    (await works(runProgram(user, ["true"]))) && !(await works(repository.run(["rev-parse", "--git-dir"])));
  if (!isBroken || ownDir === undefined) return undefined;
  const remains = `${gitDir}-broken-${newId(2)}`;
  await runProgram(site.user, ["mv", "-T", "--", gitDir, remains]);
  await prepareSandboxGit(repositoryAt(site.user, ownDir), site);
  return `the agent broke its git folder, whose remains are in ${remains}; its files are saved on top of ${site.branch}`;
}

async function saveInside(site: Site, located: Located, save: SandboxSave): Promise<Found> {
  const { repository } = located;
  const inside = await insideOf(site, "read");
  const mayHaveCommittedOutside =
    save.hasGuest && save.isAtRest && (await isAgentAtExport(site, repository, inside));
  if (save.isEnded || mayHaveCommittedOutside) await takeUpBranch(site, repository, inside);
  const found = await fromFiles(site, { repository, ownDir: inside.gitDir }, { ...save, user: inside.user });
  await bringOut(inside, repository, found.result);
  const { head } = found;
  const isExported = save.isAtRest && head !== undefined;
  const { branch, notes } = isExported
    ? await exportBranch(site, located, head)
    : { branch: head ? site.branch : "", notes: [] };
  return {
    ...found,
    branch,
    notes: [...found.notes, ...notes],
    unsaved: [
      ...(await refsLeftInside(
        site,
        { agent: inside.repository, repository },
        { base: save.base, result: found.result },
      )),
      ...found.unsaved,
      ...(await largeFileProblems(site, inside, save.base, found.result)),
    ],
  };
}

/** The agent's commits outlast a worktree that was deleted under it. */
export async function rescueCommits(site: Site, located: Located): Promise<void> {
  const inside = await insideOf(site, "read");
  const head = await agentHead(inside);
  if (head === undefined) return;
  await bringOut(inside, located.repository, head);
  await exportBranch(site, located, head);
}

async function largeFileProblems(
  site: Site,
  inside: Inside,
  base: string,
  result: string,
): Promise<string[]> {
  if (site.filters?.["filter.lfs.clean"] === undefined) return [];
  const changed = ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=AM", base, result];
  const paths = await (await inside.checkout()).list([...changed, "--", ":(attr:filter=lfs)"]);
  if (paths.length === 0) return [];
  return [
    `the Git LFS content of ${named(paths)} is only in the worktree; copy it out before you land the rest`,
  ];
}
