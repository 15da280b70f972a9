// `jaah/<session_id>` of a session with a sandbox. The agent has a branch of its own, and the two are kept the same
// while no agent lives. The ref `exported` says where they last were.

import { messageOf } from "../../shared/base/errors.js";
import { commitOf, contains } from "../../shared/git/commits.js";
import type { Found } from "./found-files.js";
import type { Git } from "./git.js";
import { agentHead, type Inside, setAgentHead } from "./inside.js";
import { refOf, setRefs } from "./refs.js";
import { type Located, repositoryAt, type Site } from "./site.js";

/** Where a person has moved the branch to, if they have. */
async function movedTip({ sessionId, branch }: Site, repository: Git): Promise<string | undefined> {
  const names = [`refs/heads/${branch}`, refOf(sessionId, "exported")];
  const [tip, exported] = await Promise.all(names.map((name) => commitOf(repository, name)));
  return tip === exported ? undefined : tip;
}

/** Whether the agent's own git folder has no commit since the two were last the same. */
export async function isAgentAtExport(
  { sessionId }: Site,
  repository: Git,
  inside: Inside,
): Promise<boolean> {
  return (await agentHead(inside)) === (await commitOf(repository, refOf(sessionId, "exported")));
}

/** Gives the agent what a person has committed in the worktree between attempts. */
export async function takeUpBranch(site: Site, repository: Git, inside: Inside): Promise<void> {
  const tip = await movedTip(site, repository);
  if (tip === undefined) return;
  await setAgentHead(inside, site.branch, tip);
  await setRefs(repository, site.sessionId, { exported: tip });
}

/** Moves the branch to the agent's commit, and with it the index of the ordinary worktree. It reads no file there. */
export async function exportBranch(
  site: Site,
  { repository, ownDir }: Located,
  head: string,
): Promise<Pick<Found, "branch" | "notes">> {
  const { user, sessionId, branch } = site;
  const ref = `refs/heads/${branch}`;
  const moved = await movedTip(site, repository);
  const isExported = moved === undefined && (await commitOf(repository, ref)) === head;
  if (isExported) return { branch, notes: [] };
  const worktree = ownDir === undefined ? undefined : repositoryAt(user, ownDir);
  try {
    if (worktree && (await worktree.ask(["symbolic-ref", "--quiet", "HEAD"])) === ref) {
      await worktree.run(["read-tree", "--reset", "-i", head]);
      await worktree.run(["update-ref", "-m", "jaah: from the sandbox", ref, head]);
    } else {
      // Git refuses this if the branch is checked out elsewhere.
      await repository.run(["branch", "--force", branch, head]);
    }
  } catch (error) {
    return {
      branch: "",
      notes: [`${branch} could not be moved to the agent's commit ${head}: ${messageOf(error)}`],
    };
  }
  await setRefs(repository, sessionId, { exported: head });
  if (moved === undefined || (await contains(repository, head, moved))) return { branch, notes: [] };
  return {
    branch,
    notes: [`${branch} had been moved to ${moved} during the run, and the agent's commits took its place`],
  };
}
