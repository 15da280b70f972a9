import { LandingKind } from "../../../gen/jaah/runtime/v1/worktree_pb.js";
import { treeOf } from "../../shared/git/commits.js";
import { linesOf } from "../../shared/git/output.js";
import { wrongRepository } from "./bundles.js";
import { commitWork, identityNotes, isEmpty } from "./commits.js";
import { complaintOf } from "./git.js";
import type { Empty, Landed, Work } from "./outcome.js";
import { standingOf, type Wanted } from "./remote-branch.js";
import { currentBranch, ignoredNotes, type Repository } from "./repository.js";
import { valueIn } from "./safe-config.js";
import { transportTo } from "./transport.js";

export interface Remote {
  name: string;
  /** Where a push goes. It may hold a password. */
  urls: string[];
  /** The repository has no other. */
  isOnly: boolean;
}

export interface PushOptions extends Wanted {
  remote: Remote;
  /** Called before the remote is first reached. An agent can change its address, so the user must see that. */
  onRemote?(name: string, address: string): void;
}

/** The repository's config could turn each of these on. */
const pushFlags = ["--quiet", "--no-verify", "--no-follow-tags", "--no-recurse-submodules"];

/** Never the branch that the agent is on, whose name it may have chosen. */
export function branchOf({ sessionId }: Pick<Work, "sessionId">): string {
  return `jaah/${sessionId}`;
}

/** The remote of that name, or else the one that `git push` would choose. */
export async function remoteToPushTo(repository: Repository, given?: string): Promise<Remote> {
  const { git } = repository;
  const names = linesOf(await git.text(["remote"]));
  const branch = await currentBranch(repository);
  const keys = [`branch.${branch}.pushremote`, "remote.pushdefault", `branch.${branch}.remote`];
  const usual = [
    ...keys.map((key) => valueIn(repository.settings, key)),
    "origin",
    names.length === 1 && names[0],
  ];
  const name = given ?? usual.find((candidate) => candidate && names.includes(candidate));
  if (!name || !names.includes(name)) {
    const fault =
      given === undefined ? "no remote to push to by default" : `no remote ${JSON.stringify(given)}`;
    throw new Error(
      `the repository has ${fault} (it has ${names.join(", ") || "none"}); write ID --push REMOTE`,
    );
  }
  const urls = linesOf(await git.text(["remote", "get-url", "--push", "--all", "--", name]));
  return { name, urls, isOnly: names.length === 1 };
}

/** Pushes a result that the repository has. It replaces an earlier result of the session, and nobody else's commit. */
export async function pushResult(
  repository: Repository,
  work: Work,
  options: PushOptions,
): Promise<Landed | Empty> {
  const { remote, squash } = options;
  const { git } = repository;
  const { result } = work;
  const related = await git.run(["merge-base", "HEAD", result]);
  if (related.code !== 0) throw wrongRepository(git, work);
  const ref = `refs/heads/${branchOf(work)}`;
  const target = `${remote.name}/${branchOf(work)}`;
  const landing = (commit: string) => ({ kind: LandingKind.PUSH, result, target, commit });
  const notes = ignoredNotes(repository, /^(core\.(ssh|ask)|credential\.|http\.|remote\.|protocol\.)/);

  options.onRemote?.(remote.name, withoutPasswords(remote.urls.join(" and ")));
  const transport = await transportTo(repository, remote.urls);
  async function overNetwork(args: string[]): Promise<string> {
    const end = await transport.git.run(args);
    if (end.code === 0) return end.stdout.toString();
    throw new Error(
      [`cannot push to ${remote.name}: ${withoutPasswords(complaintOf(end))}`, ...notes].join("\n"),
    );
  }

  const listed = await overNetwork([
    "ls-remote",
    `--upload-pack=${transport.uploadPack}`,
    "--",
    remote.urls[0] ?? "",
    ref,
  ]);
  const tip = linesOf(listed)
    .find((line) => line.endsWith(`\t${ref}`))
    ?.split("\t")[0];
  // A run that has no changes left may have pushed some before.
  if (tip === undefined && (await isEmpty(git, work))) return { status: "empty", notes: [] };
  const standing = tip && (await standingOf(git, tip, work, options));
  if (tip && standing === "current") return { status: "already_landed", landing: landing(tip), notes };
  if (standing === "foreign") {
    throw new Error(
      `${target} has commits that are not this session's; merge them by hand, or delete that branch`,
    );
  }
  const parent = parentOf(work, squash);
  const commit = parent ? await commitWork(repository, work, await treeOf(git, result), [parent]) : result;
  if (parent) notes.push(...(await identityNotes(repository, commit)));
  await overNetwork([
    "push",
    ...pushFlags,
    `--receive-pack=${transport.receivePack}`,
    `--force-with-lease=${ref}:${tip ?? ""}`,
    "--",
    remote.name,
    `${commit}:${ref}`,
  ]);
  return { status: "landed", landing: landing(commit), notes };
}

/** Where the commit with the summary goes. It has the result's files. Work that the agent committed needs none. */
function parentOf({ base, result, isUncommitted, hasOwnWords }: Work, squash?: boolean): string | undefined {
  if (squash) return base;
  if (isUncommitted) return `${result}^`;
  return hasOwnWords ? result : undefined;
}

function withoutPasswords(text: string): string {
  return text.replace(/(https?:\/\/)[^/\s]*@/g, "$1");
}
