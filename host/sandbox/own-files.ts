// The folders and files that are the session's own inside: HOME, /tmp, and the few files of /etc that name a user.
import { chmodSync, existsSync, lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { basename, join } from "node:path";
import type { Mount } from "../../services/shared/linux/bubblewrap.js";
import { seccompFilter } from "../../services/shared/linux/seccomp.js";
import { entriesOfTmp } from "../../services/shared/sandbox/arrange.js";
import type { Layout } from "../../services/shared/sandbox/layout.js";

export interface OwnFilesOptions {
  layout: Layout;
  userName: string;
  /** The content of a new HOME's .gitconfig. */
  gitIdentity(): Promise<string>;
}

export async function makeOwnFiles({ layout, userName, gitIdentity }: OwnFilesOptions): Promise<Mount[]> {
  const { home, tmp, etc, agentHome, scratch } = layout;
  const isNew = !existsSync(home);
  const identity = isNew ? await gitIdentity() : "";
  for (const path of [home, tmp, etc, agentHome, scratch]) {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    // An earlier attempt may have closed it.
    chmodSync(path, 0o700);
  }
  if (isNew) writeFileSync(join(home, ".gitconfig"), identity);
  writeFileSync(layout.emptyFile, "");
  writeFileSync(layout.seccompFile, seccompFilter());

  // Java and ssh take the home from passwd. The machine's own files would name its other users and its network.
  const [uid, gid] = [process.getuid?.(), process.getgid?.()];
  const settings = {
    passwd: `${userName}:x:${uid}:${gid}::${home}:/bin/sh\n`,
    group: `${userName}:x:${gid}:\n`,
    hosts: `127.0.0.1 localhost ${hostname()}\n::1 ip6-localhost\n`,
  };
  for (const [name, content] of Object.entries(settings)) writeFileSync(join(etc, name), content);
  return [
    ...Object.keys(settings).map(
      (name): Mount => ({ is: "read", path: `/etc/${name}`, source: join(etc, name) }),
    ),
    ...[home, agentHome, scratch].map((path): Mount => ({ is: "write", path })),
    { is: "write", path: "/tmp", source: tmp },
  ];
}

/**
 * Where a mount lies under /tmp, bwrap would make the way to it in the session's own /tmp, and follow a link that an
 * agent had put there. So each such way starts with a mount.
 */
export function tmpMountPoints(mounts: Mount[], { tmp }: Layout): Mount[] {
  const hasUsersTmp = mounts.some((mount) => mount.path === "/tmp" && !("source" in mount));
  if (hasUsersTmp) return [];
  return entriesOfTmp(mounts).map((path) => {
    const entry = join(tmp, basename(path));
    if (lstatSync(entry, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(entry);
    return { is: "empty", path };
  });
}
