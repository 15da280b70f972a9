import { accessSync, constants, statSync } from "node:fs";
import { access, stat } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { leadsThrough, resolvePath } from "./real-paths.js";

export function foldersOnPath(searchPath: string | undefined): string[] {
  return (searchPath ?? "").split(":").filter((folder) => isAbsolute(folder));
}

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The program of a name on PATH. One that is in any of `untrusted`, or is reached through them, does not count. */
export function findProgram(
  name: string,
  searchPath: string | undefined,
  untrusted: readonly string[] = [],
): string | undefined {
  return foldersOnPath(searchPath)
    .map((folder) => join(folder, name))
    .filter(isProgram)
    .find((path) => !leadsThrough(resolvePath(path), untrusted));
}

/** For the service, which asks about a caller's PATH: a slow mount there must not hold up its runs. */
export async function isInstalled(command: string, path: string): Promise<boolean> {
  if (command === "") return false;
  const places = isAbsolute(command) ? [command] : path.split(":").map((folder) => join(folder, command));
  return (await Promise.all(places.map(isProgramAsync))).includes(true);
}

function isProgramAsync(path: string): Promise<boolean> {
  return Promise.all([stat(path), access(path, constants.X_OK)]).then(
    ([found]) => found.isFile(),
    () => false,
  );
}
