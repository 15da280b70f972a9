// The checks of a new worktree. They make nothing, so a launch can be validated with them.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { messageOf } from "../../shared/base/errors.js";
import { commitOf } from "../../shared/git/commits.js";
import { linesOf } from "../../shared/git/output.js";
import { isConfined } from "../../shared/launch/guest.js";
import { invalidLaunch, need } from "../../shared/launch/invalid.js";
import { runProgram } from "../run-user/programs.js";
import { type Filters, filtersOf } from "./drivers.js";
import { type Git, gitIn } from "./git.js";
import { refOf } from "./refs.js";
import { isUnready, type Site } from "./site.js";
import { unreadyGitDir } from "./unready-marker.js";

export interface Plan {
  site: Site & { gitDir: string; filters: Filters };
  base: string;
  /** The agent works in the same subfolder of the worktree that the launch named. */
  cwd: string;
  hasSetup: boolean;
  confined: boolean;
}

const field = "create_worktree";

export async function planWorktree(site: Site, launch: Launch): Promise<Plan> {
  const git = gitIn(site.user, launch.worktree);
  const { source, gitDir, subfolder } = await repositoryOf(git);
  const base = await baseOf(git, source, launch.base);
  await git.run(["cat-file", "-e", `${base}:${subfolder}`]).catch(() => {
    const at = launch.base ? ` at ${launch.base}` : "";
    const problem = `${launch.worktree} has no committed file${at}, so a new worktree would not have that folder`;
    throw invalidLaunch(field, problem);
  });
  await needWritable(git, gitDir);
  // What a start that was cut short has left is in no one's way.
  need(
    isUnready(site) || !existsSync(site.path),
    field,
    `${site.path} is left from an earlier session of this id; remove it, or choose another id`,
  );
  if ((await unreadyGitDir(site)) !== gitDir) await refuseClash(git, site);
  return {
    site: { ...site, source, gitDir, filters: await filtersOf(git) },
    base,
    cwd: resolve(site.path, subfolder),
    hasSetup: launch.setup.length > 0,
    confined: isConfined(launch),
  };
}

async function repositoryOf(git: Git): Promise<{ source: string; gitDir: string; subfolder: string }> {
  const questions = ["--is-inside-work-tree", "--absolute-git-dir", "--git-common-dir"];
  const answers = await git.run(["rev-parse", ...questions]).catch((error: unknown) => {
    throw invalidLaunch(field, withAdvice(messageOf(error), git.user.name));
  });
  const [isCheckout, ownDir = "", shared = ""] = linesOf(answers);
  // Git gives a relative path only if the two are the same.
  const gitDir = shared.startsWith("/") ? resolve(shared) : ownDir;
  if (isCheckout !== "true") return { source: ownDir, gitDir, subfolder: "" };
  const source = await git.run(["rev-parse", "--show-toplevel"]);
  return { source, gitDir, subfolder: await git.run(["rev-parse", "--show-prefix"]) };
}

/** Git's own advice is for the user that it runs as, who in the system deployment is not the reader. */
function withAdvice(complaint: string, runAs: string | undefined): string {
  const path = /dubious ownership in repository at '(.*)'/.exec(complaint)?.[1];
  if (runAs === undefined || path === undefined) return complaint;
  const quoted = /safe\.directory (.*)/.exec(complaint)?.[1] ?? path;
  return (
    `runs work as ${runAs}, and git refuses ${path} because it belongs to another user; give it to ${runAs}, ` +
    `or let ${runAs} write to its git folder and run \`sudo git config --system --add safe.directory ${quoted}\``
  );
}

async function baseOf(git: Git, source: string, given: string): Promise<string> {
  // `^{commit}` would become a part of a search such as `:/text`, so the name is looked up first.
  const name = given || "HEAD";
  const object = name.startsWith("-")
    ? ""
    : await git.run(["rev-parse", "--verify", "--quiet", name]).catch(() => "");
  const base = /^\w+$/.test(object) ? await commitOf(git, object) : undefined;
  if (base) return base;
  need(given, field, `${source} has no commit to start from`);
  const [remote] = linesOf(
    await git.run(["for-each-ref", "--format=%(refname:short)", `refs/remotes/*/${given}`]),
  );
  const advice = remote ? `; did you mean ${remote}?` : "";
  throw invalidLaunch("base", `${JSON.stringify(given)} is no commit, branch or tag of ${source}${advice}`);
}

async function needWritable({ user }: Git, gitDir: string): Promise<void> {
  const folders = [gitDir, join(gitDir, "objects"), join(gitDir, "refs")];
  const script = 'for folder; do test -w "$folder" || echo "$folder"; done';
  const [closed] = linesOf(String(await runProgram(user, ["sh", "-c", script, "sh", ...folders])));
  if (!closed) return;
  const advice = user.name
    ? `; runs work as ${user.name}, so give the repository to that user, or share it with a group of that user's (core.sharedRepository)`
    : "";
  throw invalidLaunch(
    field,
    `a worktree keeps its commits in ${gitDir}, and ${closed} is not writable${advice}`,
  );
}

async function refuseClash(git: Git, { sessionId, branch }: Site): Promise<void> {
  // The second pattern matches only a branch `jaah`, beside which git can have no `jaah/…`.
  const patterns = [`refs/heads/${branch}`, "refs/heads/jaa[h]"];
  const [taken] = linesOf(await git.run(["for-each-ref", "--format=%(refname:lstrip=2)", ...patterns]));
  const orElse = ", or choose another session id";
  need(taken !== branch, field, `the branch ${branch} exists already; rename or delete it${orElse}`);
  need(!taken, field, `the branch ${taken} is in the way of ${branch}; rename or delete it`);
  // It may be the only copy of the work of another state folder's session.
  const result = refOf(sessionId, "result");
  need(
    (await commitOf(git, result)) === undefined,
    field,
    `${result} holds the work of another session; delete it with \`git update-ref -d ${result}\`${orElse}`,
  );
}
