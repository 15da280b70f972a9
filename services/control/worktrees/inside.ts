// The service's git on the files of a session with a sandbox. It never runs there outside one.

import { join } from "node:path";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { commitOf, hasWhole } from "../../shared/git/commits.js";
import { isCommitId, linesOf } from "../../shared/git/output.js";
import type { Mount } from "../../shared/linux/bubblewrap.js";
import { resolvePath } from "../../shared/linux/real-paths.js";
import { layoutOf } from "../../shared/sandbox/layout.js";
import { scratchFolderOf } from "../run-user/files.js";
import { runProgram } from "../run-user/programs.js";
import type { RunUser } from "../run-user/run-user.js";
import { confinedUser } from "../sandbox/confined-user.js";
import { copiesRecordOf } from "./copied-files.js";
import { withTrustedDrivers } from "./drivers.js";
import type { Git } from "./git.js";
import { checkoutAt, repositoryAt, type Site } from "./site.js";

export interface Inside {
  user: RunUser;
  gitDir: string;
  /** On the agent's git folder alone. */
  repository: Git;
  /** On its files too. It runs none of the agent's filters. */
  checkout(): Promise<Git>;
}

export async function insideOf(site: Site, files: "read" | "write"): Promise<Inside> {
  const workDir = resolvePath(site.workDir).real;
  const { tree, gitDir, borrowedList } = layoutOf(workDir);
  const borrowed: string[] = JSON.parse(await site.user.readText(borrowedList, limits.frameBytes));
  const mounts: Mount[] = [
    ...[...borrowed, copiesRecordOf({ workDir })].map(
      (path): Mount => ({ is: "read", path, isOptional: true }),
    ),
    { is: files, path: tree, isOptional: true },
    { is: "write", path: gitDir },
    { is: "write", path: scratchFolderOf(workDir), isOptional: true },
  ];
  const user = await confinedUser(site.user, {
    workDir: site.workDir,
    mounts,
    untrusted: [workDir, site.source],
  });
  return {
    user,
    gitDir,
    repository: repositoryAt(user, gitDir),
    checkout: async () => (await withTrustedDrivers(checkoutAt(user, tree, gitDir), site.filters)).git,
  };
}

/**
 * Gets a commit of the agent's into the repository, as a pack. Git checks each object in it, and so refuses one that
 * is malformed, or a tree with a `.git`.
 */
export async function bringOut(inside: Inside, repository: Git, commit: string): Promise<void> {
  if (!isCommitId(commit)) throw new Error("the agent's git folder gives no commit");
  if (await hasWhole(repository, commit)) return;
  // History that the agent has merged is the user's own, and a partial clone does not even have all of it.
  const have = linesOf(await repository.run(["rev-list", "--no-walk", "--all"]));
  const input = [commit, ...have.map((id) => `^${id}`), ""].join("\n");
  const leaving = new AbortController();
  const pack = inside.repository.stream(["pack-objects", "--quiet", "--revs", "--stdout"], {
    input,
    signal: leaving.signal,
  });
  await repository
    .with({ settings: { "core.fsync": "pack,pack-metadata" } })
    .run(["index-pack", "--strict", "--stdin", `--max-input-size=${limits.sandboxPackBytes}`], {
      input: pack,
    })
    .catch((error: unknown) => {
      throw new Error(`its commits could not be taken out of the sandbox: ${messageOf(error)}`);
    })
    .finally(() => leaving.abort());
  if (!(await hasWhole(repository, commit)))
    throw new Error(`the sandbox gave only a part of the commit ${commit}`);
}

/** Moves the agent's branch and index, and leaves its files. */
export async function setAgentHead(inside: Inside, branch: string, commit: string): Promise<void> {
  const { repository, user, gitDir } = inside;
  const ref = `refs/heads/${branch}`;
  await removeLocks(user, gitDir, ref);
  await repository.run(["symbolic-ref", "HEAD", ref]);
  await repository.run(["update-ref", ref, commit]);
  await repository.run(["read-tree", "--reset", "-i", commit]);
}

/** No agent lives, so a lock is that of a git that was killed. */
async function removeLocks(user: RunUser, gitDir: string, ref: string): Promise<void> {
  await runProgram(user, [
    "rm",
    "-f",
    "--",
    ...["index", "HEAD", ref].map((name) => join(gitDir, `${name}.lock`)),
  ]);
}

export function agentHead({ repository }: Inside): Promise<string | undefined> {
  return commitOf(repository, "HEAD");
}
