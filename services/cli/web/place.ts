import { stat } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { refusal } from "../../shared/base/errors.js";
import type { NodeConnection } from "../../shared/client/node-connection.js";
import type { CommandConnection } from "../connection/connect.js";
import { createGit } from "../landing/git.js";
import { openRepository, type Repository } from "../landing/repository.js";

/** Where the console runs. */
export interface Place {
  node: CommandConnection;
  folder: string;
}

function isLocal({ isRemote, inFleet }: NodeConnection): boolean {
  return !isRemote && !inFleet;
}

/** A path as a person types it into a form, where no shell expands `~`. */
export function typedPath({ folder }: Place, typed: string): string {
  return resolve(
    folder,
    typed.replace(/^~(?=\/|$)/, () => homedir()),
  );
}

/** The git folder that all worktrees of a folder's repository share, if it is in one. */
export function commonGitDirOf(folder: string): Promise<string | undefined> {
  const asked = createGit(folder, process.env).text([
    "rev-parse",
    "--path-format=absolute",
    "--git-common-dir",
  ]);
  return asked.catch(() => undefined);
}

/** The repository to land a session in: the one that was typed, else the console's, unless the run is of another. */
export async function repositoryFor(place: Place, session: Session, typed: string): Promise<Repository> {
  const folder = typed === "" ? await usualFolder(place, session) : typedPath(place, typed);
  const isFolder = (await stat(folder).catch(() => undefined))?.isDirectory();
  if (!isFolder) throw refusal("INVALID_REQUEST", `folder: ${folder} is not a folder`);
  // Nobody looks at the console's terminal, so a push that asked for a password there would hang.
  return openRepository(folder, { ...process.env, GIT_TERMINAL_PROMPT: "0" });
}

/** The node names the run's repository. Git never runs in the run's worktree, whose `.git` the agent can replace. */
async function usualFolder({ node, folder }: Place, { repository }: Session): Promise<string> {
  const ofRun = isLocal(node) && repository ? await commonGitDirOf(repository) : undefined;
  const isOther = ofRun?.endsWith("/.git") && ofRun !== (await commonGitDirOf(folder));
  return ofRun && isOther ? dirname(ofRun) : folder;
}
