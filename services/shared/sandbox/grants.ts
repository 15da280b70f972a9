// The files that a launch gives to its sandbox. The service checks them at the start, and each host again.
import { dirname, join, relative } from "node:path";
import type { Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { errnoOf, messageOf } from "../base/errors.js";
import { installedFile } from "../base/installation.js";
import { kernelFolders } from "../linux/bubblewrap.js";
import {
  isInside,
  isInsideAny,
  type Link,
  leadsThrough,
  type Resolved,
  realOf,
  resolveIfThere,
  resolvePath,
} from "../linux/real-paths.js";

/** Real paths. None of the first two lists lies in a writable one, where an agent could put a link in its place. */
export interface Grants {
  writable: string[];
  readable: string[];
  /** Those of `allow_read` that do. */
  keptReadOnly: string[];
  links: Link[];
}

/** What a sandbox keeps from its run. */
export interface Guarded {
  stateDir: string;
  socketDir: string;
  home: string | undefined;
}

interface Grant extends Resolved {
  field: string;
  isWritable: boolean;
}

/** A path that an earlier attempt had may have gone since, and no flag takes one away. */
export function withoutVanished<Lists extends Pick<Launch, "allowRead" | "allowWrite">>(lists: Lists): Lists {
  const isThere = (path: string): boolean => resolveIfThere(path) !== undefined;
  return {
    ...lists,
    allowRead: lists.allowRead.filter(isThere),
    allowWrite: lists.allowWrite.filter(isThere),
  };
}

/** `runFolder` is unset for a worktree that is not made yet. An error starts with the launch's field. */
export function grantsOf(launch: Launch, runFolder: string | undefined, guarded: Guarded): Grants {
  const isWritable = !launch.readOnly;
  const all = [
    ...(runFolder === undefined ? [] : [grantOf("worktree", runFolder, isWritable)]),
    ...launch.additionalDirs.map((path) => grantOf("additional_dirs", path, isWritable)),
    ...launch.allowWrite.map((path) => grantOf("allow_write", path, true)),
    ...launch.allowRead.map((path) => grantOf("allow_read", path, false)),
  ];
  const writable = outermost(all.filter((grant) => grant.isWritable).map(({ real }) => real));
  for (const grant of all) {
    const problem = problemOf(grant, guarded) ?? linkProblemOf(grant, writable);
    if (problem) throw new Error(`${grant.field}: ${problem}`);
  }
  if (launch.recordPath) checkRecordPath(launch.recordPath, writable);
  const readable = outermost(all.map(({ real }) => real).filter((real) => !isInsideAny(real, writable)));
  const holdsWritable = (path: string): boolean =>
    all.some((grant) => grant.isWritable && isInside(grant.real, path));
  const keptReadOnly = all
    .flatMap(({ field, real }) => (field === "allow_read" ? real : []))
    .filter((real) => isInsideAny(real, writable) && !holdsWritable(real));
  return { writable, readable, keptReadOnly, links: all.flatMap(({ links }) => links) };
}

function grantOf(field: string, path: string, isWritable: boolean): Grant {
  try {
    return { ...resolvePath(path), field, isWritable };
  } catch (error) {
    throw new Error(`${field}: ${errnoOf(error) === "ENOENT" ? `${path} does not exist` : messageOf(error)}`);
  }
}

function outermost(paths: string[]): string[] {
  const distinct = [...new Set(paths)];
  return distinct.filter((path) => !distinct.some((other) => other !== path && isInside(path, other)));
}

function problemOf({ real, field, isWritable }: Grant, guarded: Guarded): string | undefined {
  if (real === "/" || real === "/run" || isInsideAny(real, kernelFolders))
    return `${real} cannot be brought into a sandbox`;
  const stateDir = realOf(guarded.stateDir);
  const socketDir = realOf(guarded.socketDir);
  const workRoot = realOf(join(stateDir, "work"));
  // One run may review another's worktree.
  const isWorktree = /^[\w-]+\/tree(\/|$)/.test(relative(workRoot, real));
  if (isInsideAny(real, [stateDir, socketDir, workRoot]) && !isWorktree)
    return `${real} is the runtime's own, and stays outside a sandbox`;
  if (field !== "allow_read" && guarded.home && isInside(realOf(guarded.home), real))
    return `${real} holds your home, which stays outside a sandbox; name a smaller folder`;
  if (!isWritable) return undefined;
  const vital = {
    "the runtime's state folder": stateDir,
    "the folders of other runs": workRoot,
    "the runtime's sockets": socketDir,
    "the runtime itself": dirname(installedFile("jaahd.js")),
    "the runtime's Node": process.execPath,
  };
  const [what] = Object.entries(vital).find(([, path]) => isInside(realOf(path), real)) ?? [];
  return (
    what && `${real} holds ${what}, which a sandbox must not change; name a smaller folder, or use --worktree`
  );
}

function linkProblemOf({ real, links }: Grant, writable: string[]): string | undefined {
  const link = links.find(({ path }) => isInsideAny(path, writable));
  return link && `${link.path} is a link that the agent could change; if you mean ${real}, name that`;
}

/** The host opens it anew for each attempt. */
function checkRecordPath(path: string, writable: string[]): void {
  const resolved = resolveIfThere(path) ?? resolveIfThere(dirname(path)) ?? { real: path, links: [] };
  if (leadsThrough(resolved, writable))
    throw new Error(
      `record_path: the agent could put a link in the place of ${path}; record outside its folders`,
    );
}
