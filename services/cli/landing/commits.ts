import { treeOf } from "../../shared/git/commits.js";
import { fieldsOf, linesOf } from "../../shared/git/output.js";
import { complaintOf, type Git } from "./git.js";
import { commitMessage, resultNamedIn } from "./message.js";
import type { Work } from "./outcome.js";
import { ignoredNotes, type Repository } from "./repository.js";
import { isShared, valueIn } from "./safe-config.js";

export async function isEmpty(git: Git, { base, result }: Work): Promise<boolean> {
  return (await treeOf(git, result)) === (await treeOf(git, base));
}

/** What `git var` must know for a commit. */
export const identityRoles = ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"];
export const noIdentity = "git does not know who you are; set user.name and user.email with `git config`";

/** Makes the landing's commit, on no branch. It is the user's own, and signed if their commits are. */
export async function commitWork(
  repository: Repository,
  work: Work,
  tree: string,
  parents: string[],
): Promise<string> {
  const { git } = repository;
  for (const role of identityRoles) {
    if ((await git.run(["var", role])).code !== 0) throw new Error(noIdentity);
  }
  // Unlike `git commit`, `commit-tree` does not read this setting.
  const signs = (await git.ask(["config", "--type=bool", "commit.gpgSign"])) === "true";
  const args = ["commit-tree", ...(signs ? ["--gpg-sign"] : []), ...parentFlags(parents), tree];
  const end = await git.run(args, { input: commitMessage(work) });
  if (end.code === 0) return end.stdout.toString().trim();
  const failure = `git cannot ${signs ? "sign" : "write"} the commit: ${complaintOf(end)}`;
  throw new Error([failure, ...ignoredNotes(repository, /^gpg\./)].join("\n"));
}

/** Users often have a name for one repository, so it counts. But an agent's `git config user.name` writes there too. */
export async function identityNotes({ git, settings }: Repository, commit: string): Promise<string[]> {
  const own = settings.filter((setting) => !isShared(setting));
  const differing = settings.filter(isShared).filter(({ key, value }) => {
    const part = /^(?:user|author|committer)\.(name|email)$/.exec(key)?.[1];
    const usual = part && (valueIn(own, key) ?? valueIn(own, `user.${part}`));
    return usual !== undefined && usual !== value;
  });
  if (differing.length === 0) return [];
  const format = ["--no-commit-header", "--format=%an <%ae>%n%cn <%ce>"];
  const people = new Set(linesOf(await git.text(["rev-list", "--max-count=1", ...format, commit, "--"])));
  const names = [...people].join(" and ");
  if (!differing.some(({ value }) => names.includes(value))) return [];
  return [
    `The commit is by ${names}, as the repository's config says, which an agent can write. Your global config differs.`,
  ];
}

/** A commit's files under other parents, only to give a merge its base. No ref ever leads to it. */
export function standIn(git: Git, commit: string, parents: string[]): Promise<string> {
  const env = {
    GIT_AUTHOR_NAME: "jaah",
    GIT_AUTHOR_EMAIL: "jaah@localhost",
    GIT_COMMITTER_NAME: "jaah",
    GIT_COMMITTER_EMAIL: "jaah@localhost",
  };
  return git.text(["commit-tree", ...parentFlags(parents), `${commit}^{tree}`], { env });
}

function parentFlags(parents: string[]): string[] {
  return [...new Set(parents)].flatMap((parent) => ["-p", parent]);
}

export interface EarlierLanding {
  commit: string;
  result: string;
  isSquash: boolean;
  /** The end of the second in which it was made. */
  madeByMs: number;
}

/**
 * The commits by which a session has been landed on a branch, newest first. Only first parents count: the others
 * lead to agents' commits, whose messages may say anything.
 */
export async function earlierLandings(
  git: Git,
  tip: string,
  { sessionId, base }: Work,
): Promise<EarlierLanding[]> {
  const search = ["--first-parent", "--fixed-strings", `--grep=Jaah-Session: ${sessionId}`];
  const format = ["--no-commit-header", "--format=%ct %H %P%n%B%x00"];
  const found = await git.bytes(["rev-list", ...search, ...format, tip, `^${base}`, "--"]);
  return fieldsOf(found).flatMap((entry) => {
    const [ids = "", ...message] = entry.trimStart().split("\n");
    const [seconds, commit = "", ...parents] = ids.split(" ");
    const result = resultNamedIn(message.join("\n"), sessionId);
    const madeByMs = (Number(seconds) + 1) * 1000;
    return result === undefined ? [] : { commit, result, isSquash: parents.length < 2, madeByMs };
  });
}
