// Git, as the run's user. An agent can edit the repository's hooks and settings, and nothing of its making may run here.
import { parseSettings } from "../../shared/git/config-text.js";
import { fieldsOf } from "../../shared/git/output.js";
import { outputOf, type ProgramOptions, runProgram } from "../run-user/programs.js";
import type { RunUser } from "../run-user/run-user.js";

export interface Git {
  readonly user: RunUser;
  readonly folder: string;
  /** Gives stdout without its last newline. The error of a failure is git's own. */
  run(args: string[], options?: ProgramOptions): Promise<string>;
  /** The same for a question to which git says no by exiting with 1. */
  ask(args: string[], options?: ProgramOptions): Promise<string | undefined>;
  /** Gives the fields of a `-z` output. Each character is one byte, since a file's name need not be UTF-8. */
  list(args: string[], options?: ProgramOptions): Promise<string[]>;
  stream(args: string[], options?: ProgramOptions): AsyncGenerator<Buffer>;
  /** The same git with more variables or settings, or in another folder. */
  with(more: Partial<GitPlace>): Git;
}

interface GitPlace {
  folder: string;
  env: Record<string, string>;
  settings: Record<string, string>;
}

const fixedSettings = {
  "core.hooksPath": "/dev/null",
  "core.fsmonitor": "false",
  "submodule.recurse": "false",
  "log.showSignature": "false",
  // A session's log is synced, and must not name a commit that a power cut can take.
  "core.fsync": "loose-object,reference",
  "core.fsyncMethod": "batch",
};

const fixedEnv = {
  // Some of git's messages are matched.
  LC_ALL: "C",
  GIT_TERMINAL_PROMPT: "0",
  // A replacement or a graft would show a reviewer another commit than the one that lands.
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_GRAFT_FILE: "/dev/null/none",
};

/** A partial clone fetches what it lacks by itself, through commands that its settings name. */
export const offline = { GIT_ALLOW_PROTOCOL: "none" };

export function gitIn(user: RunUser, folder: string, { env, settings }: Partial<GitPlace> = {}): Git {
  const flags = Object.entries({ ...fixedSettings, ...settings }).flatMap(([key, value]) => [
    "-c",
    `${key}=${value}`,
  ]);
  const argv = (args: string[]): [string, ...string[]] => ["git", "-C", folder, ...flags, ...args];
  const withEnv = (options?: ProgramOptions): ProgramOptions => ({
    ...options,
    env: { ...fixedEnv, ...env, ...options?.env },
  });
  const git: Git = {
    user,
    folder,
    run: async (args, options) =>
      (await runProgram(user, argv(args), withEnv(options))).toString().replace(/\n$/, ""),
    ask: (args, options) =>
      git.run(args, options).catch((error) => (error.exitCode === 1 ? undefined : Promise.reject(error))),
    list: async (args, options) => fieldsOf(await runProgram(user, argv(args), withEnv(options)), "latin1"),
    stream: (args, options) => outputOf(user, argv(args), withEnv(options)),
    with: (more) =>
      gitIn(user, more.folder ?? folder, {
        env: { ...env, ...more.env },
        settings: { ...settings, ...more.settings },
      }),
  };
  return git;
}

/** The settings whose names match a pattern. `source` is more flags of `git config`. */
export async function settingsOf(
  git: Git,
  pattern: string,
  source: string[] = [],
): Promise<Record<string, string>> {
  return parseSettings((await git.ask(["config", ...source, "-z", "--get-regexp", pattern])) ?? "");
}
