import type { Mount } from "../linux/bubblewrap.js";
import { isInside, isInsideAny, parentsOf } from "../linux/real-paths.js";

/**
 * Puts mounts in the order in which bwrap needs them. Of two at one path the later stands. A `hidden` folder that a
 * mount would show is covered, and a link that a mount shows already is left out.
 */
export function arrange(mounts: Mount[], hidden: string[]): Mount[] {
  const byPath = new Map(mounts.map((mount) => [mount.path, mount]));
  /** Whether the nearest mount above shows what is there outside. */
  function isShown(path: string): boolean {
    const above = parentsOf(path).flatMap((folder) => byPath.get(folder) ?? [])[0];
    return (above?.is === "read" || above?.is === "write") && above.source === undefined;
  }
  for (const path of hidden) if (!byPath.has(path) && isShown(path)) byPath.set(path, { is: "empty", path });
  const arranged = [...byPath.values()].filter(({ is, path }) => is !== "link" || !isShown(path));
  return arranged.sort((a, b) => a.path.length - b.path.length);
}

/** Leaves out what lies in the run's own folders, which are mounted whole. */
export function outsideOf(folders: string[], mounts: Mount[]): Mount[] {
  return mounts.filter(({ path }) => !isInsideAny(path, folders));
}

/** The entries of /tmp through which a mount is reached. */
export function entriesOfTmp(mounts: Mount[]): string[] {
  const paths = mounts.flatMap(({ path }) =>
    isInside(path, "/tmp") ? (/^\/tmp\/[^/]+/.exec(path)?.[0] ?? []) : [],
  );
  return [...new Set(paths)];
}
