import { lstatSync, readlinkSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";

/** Also if the two are the same. Both are absolute and normalised. */
export function isInside(path: string, folder: string): boolean {
  return folder === "/" || path === folder || path.startsWith(`${folder}/`);
}

export function isInsideAny(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => isInside(path, folder));
}

export interface Link {
  is: "link";
  path: string;
  target: string;
}

/** Where a path leads, and the links that it takes. A sandbox needs those too, or the path would lead nowhere. */
export interface Resolved {
  real: string;
  links: Link[];
}

/** As in the kernel. */
const mostLinks = 40;

/** Throws as `realpath` does. */
export function resolvePath(path: string): Resolved {
  const links: Link[] = [];
  const names = path.split("/");
  let real = "/";
  for (let name = names.shift(); name !== undefined; name = names.shift()) {
    const next = join(real, name);
    if (next === real || !lstatSync(next).isSymbolicLink()) {
      real = next;
      continue;
    }
    if (links.length === mostLinks) throw new Error(`${path} leads through too many links`);
    const target = readlinkSync(next);
    links.push({ is: "link", path: next, target });
    names.unshift(...target.split("/"));
    if (isAbsolute(target)) real = "/";
  }
  return { real, links };
}

/** Undefined for a path that leads nowhere, or through a folder that this user cannot enter. */
export function resolveIfThere(path: string): Resolved | undefined {
  try {
    return resolvePath(path);
  } catch {
    return undefined;
  }
}

/** The path itself if it leads nowhere. */
export function realOf(path: string): string {
  return resolveIfThere(path)?.real ?? path;
}

/** Whether a path ends in one of the folders, or takes a link that lies in one. */
export function leadsThrough({ real, links }: Resolved, folders: readonly string[]): boolean {
  return [real, ...links.map(({ path }) => path)].some((step) => isInsideAny(step, folders));
}

/** The folders above a path, nearest first, without the root. */
export function parentsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === "/" ? [] : [parent, ...parentsOf(parent)];
}
