// The file system that an attempt's programs see.

import { execFile } from "node:child_process";
import { readFileSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import type { Launch } from "../../gen/jaah/runtime/v1/launch_pb.js";
import type { HostAttachResponse } from "../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { limits } from "../../services/shared/base/limits.js";
import { bwrapMissing, type Mount } from "../../services/shared/linux/bubblewrap.js";
import { findProgram } from "../../services/shared/linux/find-program.js";
import { resolveIfThere, resolvePath } from "../../services/shared/linux/real-paths.js";
import { arrange, outsideOf } from "../../services/shared/sandbox/arrange.js";
import { ownGit, usersGit } from "../../services/shared/sandbox/git-mounts.js";
import { type Grants, grantsOf, withoutVanished } from "../../services/shared/sandbox/grants.js";
import { type AttemptRecord, type Layout, layoutOf } from "../../services/shared/sandbox/layout.js";
import { findRepositories, mountsOf, type Pin, pinsFor } from "../../services/shared/sandbox/pins.js";
import { runEnvironment } from "../process/agent-plan.js";
import { identityFile } from "./git-identity.js";
import { mcpServerNotes, writablePathNotes } from "./notes.js";
import { makeOwnFiles, tmpMountPoints } from "./own-files.js";
import { toolsOf } from "./tools.js";

export interface View {
  bwrap: string;
  layout: Layout;
  grants: Grants;
  pins: Pin[];
  repositories: AttemptRecord["repositories"];
  /** Variables under the run's own. */
  env: Record<string, string>;
  notes: string[];
  /** For one sandbox, just before it is made. */
  mounts(more: Mount[]): Mount[];
}

export async function viewOf(
  launch: Launch,
  attachment: HostAttachResponse,
  socketPath: string,
): Promise<View> {
  const { callerEnv, safePath, repository } = attachment;
  const workDir = resolvePath(attachment.workDir);
  const layout = layoutOf(workDir.real);
  const stateDir = realpathSync(dirname(dirname(attachment.workDir)));
  const socketDir = realpathSync(dirname(socketPath));
  const home = callerEnv.HOME ? resolveIfThere(callerEnv.HOME)?.real : undefined;
  const runFolder = launch.createWorktree ? layout.tree : launch.worktree;
  const present = withoutVanished(launch);
  const kept = new Set([...present.allowRead, ...present.allowWrite]);
  const vanished = [...launch.allowRead, ...launch.allowWrite].filter((path) => !kept.has(path));
  const grants = grantsOf(present, runFolder, { stateDir, socketDir, home });
  const { writable, readable } = grants;
  const realRunFolder = realpathSync(runFolder);

  // These three run outside, so none may be the agent's or the repository's.
  const untrusted = [...writable, realRunFolder, ...(repository ? [repository] : [])];
  const [bwrap, find, git] = ["bwrap", "find", "git"].map((name) => findProgram(name, safePath, untrusted));
  if (bwrap === undefined) throw new Error(bwrapMissing);
  if (find === undefined) throw new Error("the sandbox needs find, and none is on PATH; install findutils");

  const [repositories, ownFiles] = await Promise.all([
    findRepositories((args) => outputOf(find, args), writable),
    makeOwnFiles({
      layout,
      userName: callerEnv.USER ?? "agent",
      gitIdentity: () => identityFile(git, callerEnv),
    }),
  ]);
  const gitInside = launch.createWorktree
    ? ownGit(layout, JSON.parse(readFileSync(layout.borrowedList, "utf8")))
    : usersGit(realRunFolder, { isReadOnly: launch.readOnly === true });
  const pins = pinsFor([...repositories.map(({ path }) => path), ...grants.keptReadOnly], gitInside.pins);
  const tools = toolsOf(launch, runEnvironment(attachment, launch), {
    home: home ?? layout.home,
    untrusted: [...untrusted, layout.root, layout.agentHome, layout.scratch],
    emptyFile: layout.emptyFile,
  });
  const fixed: Mount[] = [
    ...outsideOf([...writable, ...readable, stateDir], tools.mounts),
    ...ownFiles,
    ...outsideOf(writable, gitInside.mounts),
    ...workDir.links,
    ...grants.links,
    ...readable.map((path): Mount => ({ is: "read", path })),
    ...writable.map((path): Mount => ({ is: "write", path })),
  ];
  return {
    bwrap,
    layout,
    grants,
    pins,
    repositories,
    env: tools.env,
    notes: [
      ...gitInside.notes,
      ...vanished.map((path) => `${path} is no longer there`),
      ...writablePathNotes(callerEnv.PATH, writable),
      ...mcpServerNotes(launch, fixed),
    ],
    mounts(more: Mount[]): Mount[] {
      const all = [...fixed, ...mountsOf(pins), ...more];
      return arrange([...tmpMountPoints(all, layout), ...all], [stateDir, socketDir, dirname(workDir.real)]);
    },
  };
}

async function outputOf(program: string, args: string[]): Promise<Buffer> {
  const options = { cwd: "/", env: { PATH: "/usr/bin" }, maxBuffer: limits.frameBytes };
  return (await promisify(execFile)(program, args, { ...options, encoding: "buffer" })).stdout;
}
