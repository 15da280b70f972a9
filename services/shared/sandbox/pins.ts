// What is read-only within a run's writable folders, above all the repositories there.
import { accessSync, constants, lstatSync, readdirSync } from "node:fs";
import { limits } from "../base/limits.js";
import { fieldsOf } from "../git/output.js";
import { type Mount, pathSeenBy } from "../linux/bubblewrap.js";
import { resolveIfThere } from "../linux/real-paths.js";
import { findArguments, isBareHead, isClosedFolder, isDotGit, type KnownRepository } from "./repositories.js";

/** A read-only mount whose place an agent could reach, with the inode that must show there. */
export interface Pin {
  path: string;
  source: string;
  inode: bigint;
}

/** `runFind` gives the output of `find` with these arguments. Call it while nothing of the run lives. */
export async function findRepositories(
  runFind: (args: string[]) => Promise<Buffer>,
  folders: string[],
): Promise<KnownRepository[]> {
  if (folders.length === 0) return [];
  const args = findArguments(folders, [
    [...isClosedFolder, "-prune"],
    [...isDotGit, "-prune", "-print0"],
    [...isBareHead, "-printf", "%h\\0"],
  ]);
  const paths = fieldsOf(await runFind(args));
  if (paths.length > limits.sandboxRepositories)
    throw new Error(
      `the run's folders hold more than ${limits.sandboxRepositories} git repositories; give it smaller ones`,
    );
  return paths.map(identify);
}

function identify(path: string): KnownRepository {
  if (path.includes("\ufffd")) throw new Error(`the path of the repository ${path} is no UTF-8; rename it`);
  const found = lstatSync(path, { bigint: true });
  const known = { path, inode: String(found.ino) };
  if (found.isDirectory() && readdirSync(path).length > 0) return known;
  const nanoseconds = String(found.ctimeNs).padStart(10, "0");
  return { ...known, changedAt: `${nanoseconds.slice(0, -9)}.${nanoseconds.slice(-9)}` };
}

/** None for a link, which cannot be mounted on. The attempt's end disables a `.git` that has been replaced. */
export function pinOf(path: string, source: string = path): Pin[] {
  const found = lstatSync(source, { bigint: true });
  return found.isSymbolicLink() ? [] : [{ path, source, inode: found.ino }];
}

/** `own` are those that git needs. They take the place of any other at their path. */
export function pinsFor(paths: string[], own: Pin[] = []): Pin[] {
  const others = paths.filter((path) => !own.some((pin) => pin.path === path));
  return [...others.flatMap((path) => pinOf(path)), ...own];
}

export function mountsOf(pins: Pin[]): Mount[] {
  return pins.map(({ path, source }) => {
    if (resolveIfThere(path)?.real !== path) throw movedError(path);
    return { is: "read", path, source };
  });
}

/**
 * A check's sandbox is made while the agent lives, and bwrap follows links. So the agent could swap a folder for a
 * link at that moment, and have something else mounted. This looks at what was.
 */
export function checkPins(pins: Pin[], initPid: number): void {
  for (const { path, inode } of pins) {
    const found = lstatSync(pathSeenBy(initPid, path), { bigint: true, throwIfNoEntry: false });
    if (found?.ino !== inode || isWritable(pathSeenBy(initPid, path))) throw movedError(path);
  }
}

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function movedError(path: string): Error {
  return new Error(`${path} has been moved or replaced, and the sandbox must keep it read-only; put it back`);
}
