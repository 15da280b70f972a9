// The service's own programs, where they must touch what an agent in a sandbox could write.

import { dirname } from "node:path";
import { messageOf } from "../../shared/base/errors.js";
import type { Environment } from "../../shared/launch/environment.js";
import {
  bwrapArguments,
  bwrapMissing,
  explainBwrapFailure,
  type Mount,
} from "../../shared/linux/bubblewrap.js";
import { findProgram, foldersOnPath } from "../../shared/linux/find-program.js";
import { closeInheritedOnExec } from "../../shared/linux/libc.js";
import { resolvePath } from "../../shared/linux/real-paths.js";
import { arrange } from "../../shared/sandbox/arrange.js";
import { layoutOf } from "../../shared/sandbox/layout.js";
import { systemAndPrograms } from "../../shared/sandbox/programs.js";
import { bareSystem } from "../../shared/sandbox/system-files.js";
import { runProgram } from "../run-user/programs.js";
import type { RunUser } from "../run-user/run-user.js";

export interface Confinement {
  workDir: string;
  /** Beside the system and git. */
  mounts: Mount[];
  /** Folders from which no program is taken. */
  untrusted: string[];
}

const systemPath = "/usr/local/bin:/usr/bin:/bin";
const seccompDescriptor = 9;

/** The same user, each of whose programs starts in a fresh sandbox with no network and none of its variables. */
export async function confinedUser(
  user: RunUser,
  { workDir, mounts, untrusted }: Confinement,
): Promise<RunUser> {
  const { real, links } = resolvePath(workDir);
  const layout = layoutOf(real);
  const bwrap = await needBwrap(user, untrusted);
  const programs = systemAndPrograms(bareSystem, {
    home: user.env().HOME ?? "/",
    untrusted,
    emptyFile: layout.emptyFile,
  });
  const git = await programOf(user, "git", untrusted);
  if (git) programs.addProgram(git);
  const PATH = git ? `${dirname(git)}:${systemPath}` : systemPath;

  const flags = bwrapArguments(arrange([...programs.mounts, ...links, ...mounts], []));
  const withFilter = ["/bin/sh", "-c", `exec "$@" ${seccompDescriptor}<"$0"`, layout.seccompFile] as const;
  const outside = user.withEnvironment({ PATH: systemPath });
  function command(argv: string[], env: Environment): [string, ...string[]] {
    const variables = Object.entries({ PATH, ...env }).flatMap(([name, value]) => ["--setenv", name, value]);
    return [
      ...withFilter,
      bwrap,
      ...flags,
      ...variables,
      "--seccomp",
      String(seccompDescriptor),
      "--",
      ...argv,
    ];
  }
  closeInheritedOnExec();

  const refuse = (): never => {
    throw new Error("only programs run in a sandbox");
  };
  const confined: RunUser = {
    ...user,
    spawn: (argv, env) => outside.spawn(command(argv, env), {}),
    exec: (argv, timeoutMs) => outside.exec(command(argv, {}), timeoutMs),
    isDirectory: (path) =>
      runProgram(confined, ["test", "-d", path]).then(
        () => true,
        () => false,
      ),
    readText: refuse,
    makeFolder: refuse,
    withEnvironment: refuse,
  };
  return confined;
}

/** Throws, with the cause and the fix, unless this user can make a sandbox. */
export async function trySandbox(user: RunUser, untrusted: string[]): Promise<void> {
  const bwrap = await needBwrap(user, untrusted);
  const flags = bwrapArguments([{ is: "read", path: "/" }]);
  await runProgram(user.withEnvironment({ PATH: systemPath }), [
    bwrap,
    ...flags,
    "--",
    "/bin/sh",
    "-c",
    ":",
  ]).catch((error: unknown) => {
    throw new Error(explainBwrapFailure(messageOf(error)));
  });
}

async function needBwrap(user: RunUser, untrusted: string[]): Promise<string> {
  const bwrap = await programOf(user, "bwrap", untrusted);
  if (bwrap === undefined) throw new Error(bwrapMissing);
  return bwrap;
}

/** Root sees folders that the user of the runs cannot enter. */
async function programOf(user: RunUser, name: string, untrusted: string[]): Promise<string | undefined> {
  for (const folder of foldersOnPath(user.env().PATH)) {
    const program = findProgram(name, folder, untrusted);
    if (program && (await user.isDirectory(folder))) return program;
  }
  return undefined;
}
