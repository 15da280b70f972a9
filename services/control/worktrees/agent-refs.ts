// The refs of an agent's own git folder go with the worktree, and only its HEAD comes out.
import { limits } from "../../shared/base/limits.js";
import { commitOf } from "../../shared/git/commits.js";
import { linesOf } from "../../shared/git/output.js";
import { layoutOf } from "../../shared/sandbox/layout.js";
import type { Range } from "./changes.js";
import type { Git } from "./git.js";
import { commitsBeyond } from "./left-work.js";
import { isOnOtherRef } from "./merged.js";
import type { Site } from "./site.js";

/** As a packed-refs file has them. */
export async function refLinesOf(git: Git): Promise<string[]> {
  const kinds = ["refs/heads", "refs/remotes", "refs/tags"];
  return linesOf(await git.run(["for-each-ref", "--format=%(objectname) %(refname)", ...kinds]));
}

/** Names those with commits that neither the result nor the repository has. */
export async function refsLeftInside(
  site: Site,
  gits: { agent: Git; repository: Git },
  range: Range,
): Promise<string[]> {
  const { agent, repository } = gits;
  const atStart = new Set(
    (await site.user.readText(layoutOf(site.workDir).firstRefs, limits.frameBytes)).split("\n"),
  );
  const [refs, worktrees] = await Promise.all([
    refLinesOf(agent),
    agent.run(["worktree", "list", "--porcelain"]),
  ]);
  const tips = [
    ...refs
      .filter((line) => !atStart.has(line) && !line.includes(" refs/remotes/"))
      .map((line) => line.split(" ")),
    ...[...worktrees.matchAll(/^HEAD (\w+)\ndetached$/gm)].map(([, id]) => [
      id,
      "another worktree of the agent's",
    ]),
  ];
  const problems: string[] = [];
  for (const [id = "", name = ""] of tips.slice(0, limits.leftBranches)) {
    const tip = id === range.result ? undefined : await commitOf(agent, id);
    if (tip === undefined || (await commitsBeyond(agent, tip, range, [])).length === 0) continue;
    if ((await commitOf(repository, tip)) && (await isOnOtherRef(repository, tip))) continue;
    const what = name.replace("refs/heads/", "the branch ").replace("refs/tags/", "the tag ");
    problems.push(`${what} has commits of this run that the result lacks`);
  }
  const unseen = tips.length - limits.leftBranches;
  return unseen > 0
    ? [...problems, `${unseen} more branches and tags of the agent's were not looked at`]
    : problems;
}
