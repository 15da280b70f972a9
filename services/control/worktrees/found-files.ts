// A checkout's whole state as a commit, made without a change to its branch, index or files.
import type { Worktree } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { commitOf, treeOf } from "../../shared/git/commits.js";
import { withScratch } from "../run-user/files.js";
import type { RunUser } from "../run-user/run-user.js";
import { copiedPaths, copiesReport } from "./copied-files.js";
import { withTrustedDrivers } from "./drivers.js";
import type { Git } from "./git.js";
import { leftWork } from "./left-work.js";
import { refuseNamedPipes } from "./named-pipes.js";
import { checkoutAt, isConfinedSite, type Located, type Site } from "./site.js";
import { wholeTreeOf } from "./whole-tree.js";

export type Found = Pick<Worktree, "branch" | "head" | "unsaved" | "notes"> & { result: string };

interface Saving {
  base: string;
  onto?: string;
  /** Whose programs look at the files, if not the site's. */
  user?: RunUser;
}

export async function fromFiles(
  site: Site,
  { repository, ownDir }: Located,
  { base, onto, user = site.user }: Saving,
): Promise<Found> {
  const { path, filters } = site;
  await refuseNamedPipes(user, path);
  const { git, skipped } = await withTrustedDrivers(
    checkoutAt(user, path, ownDir ?? repository.folder),
    filters,
  );
  const unsaved: string[] = [];
  const notes = skipped.map(
    (name) => `the git filter ${name} was set up during the run, and did not run for the result`,
  );
  if (ownDir === undefined)
    notes.push("the worktree is no longer linked to its repository; its files are saved");

  const ownBranch = `refs/heads/${site.branch}`;
  const ref = ownDir ? await git.ask(["symbolic-ref", "--quiet", "HEAD"]) : ownBranch;
  const head = await commitOf(git, ownDir ? "HEAD" : ownBranch);
  const branch = head && ref ? ref.replace(/^refs\/heads\//, "") : "";
  const parent = head ?? base;
  const copied = await copiedPaths(git, site);
  const tree = await withScratch(site.user, site.workDir, (newPath) =>
    wholeTreeOf(
      { git, ownDir, head: parent, base, leftOut: copied },
      { filters, newPath, onUnsaved: (problem) => unsaved.push(problem) },
    ),
  );
  const message = `Save the uncommitted work of session ${site.sessionId}`;
  const result =
    tree === (await treeOf(git, parent)) ? parent : await commitOn(git, { parent, tree, message });

  const left =
    ownDir &&
    (await leftWork(git, {
      ownDir,
      branches: [site.branch, branch],
      base,
      result,
      isOwnRepository: isConfinedSite(site),
    }));
  const commits = [parent, "--not", base, ...(onto ? [onto] : [])];
  const copies = await copiesReport(git, site, { copied, commits });
  for (const report of left ? [copies, left] : [copies]) {
    unsaved.push(...report.unsaved);
    notes.push(...report.notes);
  }
  return { branch, head, result, unsaved, notes };
}

/** It needs no identity, and has its parent's date. So the same tree on the same parent is always the same commit. */
export async function commitOn(
  git: Git,
  { parent, tree, message }: { parent: string; tree: string; message: string },
): Promise<string> {
  const [seconds] = (await git.run(["rev-list", "--max-count=1", "--timestamp", parent, "--"])).split(" ");
  const identity = { NAME: "Jaah", EMAIL: "jaah@localhost", DATE: `@${seconds} +0000` };
  const env = Object.fromEntries(
    ["AUTHOR", "COMMITTER"].flatMap((role) =>
      Object.entries(identity).map(([part, value]) => [`GIT_${role}_${part}`, value]),
    ),
  );
  return git
    .with({ env, settings: { "i18n.commitEncoding": "UTF-8" } })
    .run(["commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, tree]);
}
