import { type FileHandle, open } from "node:fs/promises";
import { sleep, systemClock } from "../../shared/base/clock.js";
import { limits } from "../../shared/base/limits.js";
import { backoffMs } from "../../shared/base/retry.js";
import { fieldsOf } from "../../shared/git/output.js";
import { tryLock } from "../../shared/linux/libc.js";
import { complaintOf, createGit, type Git } from "./git.js";
import {
  isShared,
  type SafeConfig,
  type Setting,
  safeConfig,
  settingsIn,
  withOverrides,
} from "./safe-config.js";

/** The user's repository, with a git that runs nothing of an agent's making. */
export interface Repository extends Pick<SafeConfig, "ignored" | "unsafe" | "filtersOff"> {
  /** It runs at the top of the working tree. */
  git: Git;
  gitDir: string;
  settings: Setting[];
  /** The user's own GIT_ALLOW_PROTOCOL. */
  allowedProtocols?: string;
  /** The same repository with its config as it is now. A live run may have written to that. */
  reopen(): Promise<Repository>;
}

/** `git merge-tree --write-tree` came with it. */
const leastVersion = { major: 2, minor: 38 };

const safeEnv: NodeJS.ProcessEnv = {
  // Some of git's complaints are matched.
  LANGUAGE: "en",
  // Replacements and grafts would make a commit seem to be another than was reviewed.
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_GRAFT_FILE: "",
  // A partial clone fetches whenever an object is missing, and for a local remote the config names the program.
  GIT_ALLOW_PROTOCOL: "https:http:ssh",
  GIT_INDEX_FILE: undefined,
};

export function refuseOldGit(versionLine: string): void {
  const [major = 0, minor = 0] = /(\d+)\.(\d+)/.exec(versionLine)?.slice(1).map(Number) ?? [];
  if (major > leastVersion.major || (major === leastVersion.major && minor >= leastVersion.minor)) return;
  throw new Error(
    `this needs git ${leastVersion.major}.${leastVersion.minor} or later, and PATH has ${versionLine}`,
  );
}

/** The repository whose working tree holds a folder. */
export async function openRepository(folder: string, userEnv: NodeJS.ProcessEnv): Promise<Repository> {
  const here = createGit(folder, { ...userEnv, ...safeEnv });
  refuseOldGit(await here.text(["version"]));
  const found = await here.run(["rev-parse", "--show-toplevel"]);
  if (found.code !== 0) throw new Error(`run this in your repository's working tree: ${complaintOf(found)}`);
  const top = found.stdout.toString().slice(0, -1);
  const gitDir = await here.text(["rev-parse", "--absolute-git-dir"]);
  const settings = settingsIn(fieldsOf(await here.bytes(["config", "--list", "--show-scope", "-z"])));
  const { overrides, ignored, unsafe, filtersOff } = safeConfig(settings);
  const env = withOverrides(here.env, overrides);
  // Nor may a partial clone fetch under settings that a push would refuse.
  if (unsafe.length > 0) env.GIT_ALLOW_PROTOCOL = "ssh";
  // These may be relative to the folder.
  if (env.GIT_DIR || env.GIT_WORK_TREE) Object.assign(env, { GIT_DIR: gitDir, GIT_WORK_TREE: top });
  // Of several values of `core.gitProxy` the first counts, so only the variable overrides it.
  if (settings.some((setting) => isShared(setting) && setting.key === "core.gitproxy"))
    env.GIT_PROXY_COMMAND ??= "";
  const git = createGit(top, env);
  if ((await git.text(["rev-parse", "--absolute-git-dir"]).catch(() => "")) !== gitDir) {
    throw new Error(`core.worktree in ${gitDir}/config names ${top}, which is not this repository's folder`);
  }
  return {
    git,
    gitDir,
    settings,
    ignored,
    unsafe,
    filtersOff,
    allowedProtocols: userEnv.GIT_ALLOW_PROTOCOL,
    reopen: () => openRepository(folder, userEnv),
  };
}

/** The name of the branch that is checked out, if one is. */
export async function currentBranch({ git }: Repository): Promise<string | undefined> {
  return (await git.ask(["symbolic-ref", "--quiet", "HEAD"]))?.replace(/^refs\/heads\//, "");
}

/** Makes landings in one working tree take turns. The lock is the kernel's, on a folder, so none is ever left over. */
export async function whileLocked<T>(
  { gitDir }: Repository,
  work: (lock: FileHandle) => Promise<T>,
): Promise<T> {
  const lock = await open(gitDir, "r");
  try {
    const deadlineMs = systemClock.monotonicMs() + limits.gitMs;
    for (let tries = 0; !takes(lock); tries++) {
      if (systemClock.monotonicMs() > deadlineMs)
        throw new Error("another landing is under way in this repository");
      await sleep(systemClock, backoffMs(tries));
    }
    return await work(lock);
  } finally {
    await lock.close();
  }
}

function takes(lock: FileHandle): boolean {
  try {
    return tryLock(lock.fd);
  } catch {
    // NFS locks no folder. Git's own locks still keep two landings from mixing.
    return true;
  }
}

/** Says which of the repository's settings were passed over, of those that bear on a step. */
export function ignoredNotes({ ignored }: Repository, bearing: RegExp): string[] {
  const keys = ignored.filter((key) => bearing.test(key));
  if (keys.length === 0) return [];
  return [
    `Ignored ${keys.join(", ")} of the repository's config, which an agent can write. ` +
      "If that is yours, set it with `git config --global` too.",
  ];
}
