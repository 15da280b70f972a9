import { join } from "node:path";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { withoutLogin } from "../../shared/git/config-text.js";
import { textOf } from "../../shared/git/output.js";
import { type Git, gitIn, settingsOf } from "./git.js";
import { gitDirsOf } from "./site.js";
import { entriesOf } from "./snapshot.js";

interface Filling {
  /** The checkout that the worktree was made from. */
  source: string;
  /**
   * Where a submodule that the source lacks is cloned from. Once an agent has worked there, `.gitmodules` and git's
   * settings may be its own, so only the `.gitmodules` of `base` counts. Without such a commit, nothing is cloned.
   * Nor is it with `local`: a stranger's repository must not have the service call an address with the user's logins.
   */
  addresses: "configured" | "local" | { base: string | undefined };
  parents?: string[];
}

/** Fills a checkout's submodules, and theirs. One that cannot be had is a note: the task may not need it. */
export async function fillSubmodules(
  git: Git,
  { source, addresses, parents = [] }: Filling,
): Promise<string[]> {
  const declared = await settingsOf(git, "^submodule\\..*\\.(path|update)$", ["--file", ".gitmodules"]).catch(
    (): Record<string, string> => ({}),
  );
  if (Object.keys(declared).length === 0 || parents.length >= limits.nestedRepositoryDepth) return [];
  const notes: string[] = [];
  for (const entry of await entriesOf(git)) {
    if (!entry.isGitlink || entry.tag === "S") continue;
    const path = textOf(entry.path);
    const section = Object.keys(declared)
      .find((key) => key.endsWith(".path") && declared[key] === path)
      ?.slice(0, -".path".length);
    if (section === undefined || declared[`${section}.update`] === "none") continue;
    const own = { source: join(source, path), addresses, parents: [...parents, path] };
    try {
      await fill(git, { section, path, commit: entry.id }, own);
      const inner = { ...own, addresses: await addressesWithin(git, path, addresses) };
      notes.push(...(await fillSubmodules(git.with({ folder: join(git.folder, path) }), inner)));
    } catch (error) {
      const [cause] = messageOf(error).split("\n");
      notes.push(`the submodule ${join(...own.parents)} could not be filled: ${cause}`);
    }
  }
  return notes;
}

/** The source's own copy needs no network and no credentials, and has the commits that were never pushed. */
async function fill(
  git: Git,
  { section, path, commit }: { section: string; path: string; commit: string },
  { source, addresses }: Filling,
): Promise<void> {
  const update = ["--literal-pathspecs", "submodule", "--quiet", "update", "--checkout"];
  const copy = (await gitDirsOf(git.user, source)) && gitIn(git.user, source);
  const hasCommit = await copy?.run(["cat-file", "-e", commit]).then(
    () => true,
    () => false,
  );
  if (copy && hasCommit) {
    const settings = clonedFrom(section, source);
    await git.with({ settings, env: { GIT_ALLOW_PROTOCOL: "file" } }).run([...update, "--", path]);
    const origin = await copy.ask(["config", "remote.origin.url"]);
    const address = origin && addresses === "local" ? withoutLogin(origin) : origin;
    if (address)
      await git.with({ folder: join(git.folder, path) }).run(["config", "remote.origin.url", address]);
  } else if (addresses === "local") {
    throw new Error(
      "with a sandbox it comes only from your checkout; run `git submodule update --init` there",
    );
  } else if (addresses === "configured") {
    await git.run([...update, "--init", "--", path]);
  } else {
    const settings = clonedFrom(section, await addressAt(git, addresses.base, section));
    await git.with({ settings }).run([...update, "--", path]);
  }
}

/** These settings win over the repository's own. */
function clonedFrom(section: string, address: string): Record<string, string> {
  // Git would end the setting's name there.
  if (section.includes("=")) throw new Error("its name has a =");
  return { [`${section}.url`]: address, [`${section}.active`]: "true" };
}

async function addressAt(git: Git, base: string | undefined, section: string): Promise<string> {
  const address = base && (await git.ask(["config", "--blob", `${base}:.gitmodules`, `${section}.url`]));
  if (!address) throw new Error("the base has no address for it");
  // It would be relative to a remote's address, which is one of the settings.
  if (/^\.\.?\//.test(address)) throw new Error("its address is relative");
  return address;
}

/** The agent may have moved a submodule to a commit with other addresses. */
async function addressesWithin(
  git: Git,
  path: string,
  addresses: Filling["addresses"],
): Promise<Filling["addresses"]> {
  if (typeof addresses === "string" || addresses.base === undefined) return addresses;
  return { base: await git.ask(["rev-parse", "--verify", "--quiet", `${addresses.base}:${path}`]) };
}
