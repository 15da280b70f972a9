// What bwrap is told, and what its failures mean.
import { existsSync, readFileSync, statSync } from "node:fs";

/** One part of a sandbox's file system, at `path`. */
export type Mount =
  /** `source` is the same path outside, unless it is given. */
  | { is: "read" | "write"; path: string; source?: string; isOptional?: boolean }
  | { is: "link"; path: string; target: string }
  /** A read-only folder with nothing but the mounts under it. */
  | { is: "empty"; path: string };

/** The kernel's own file systems, which no flag can bring inside. */
export const kernelFolders: readonly string[] = ["/proc", "/sys", "/dev"];

const isolation = [
  "--unshare-user",
  "--unshare-pid",
  "--unshare-net",
  "--unshare-ipc",
  "--unshare-uts",
  "--unshare-cgroup-try",
  // Root would keep its capabilities, and could undo the mounts.
  "--cap-drop",
  "ALL",
  "--die-with-parent",
  // The sandbox's first process then leads a process group with all that it starts.
  "--new-session",
];

/** A mount must come after those that it lies in. */
export function bwrapArguments(mounts: Mount[]): string[] {
  const folders = ["/", ...mounts.filter(({ is }) => is === "empty").map(({ path }) => path)];
  return [
    ...isolation,
    ...mounts.flatMap(argumentsOf),
    ...kernelMounts(),
    ...folders.flatMap((path) => ["--remount-ro", path]),
  ];
}

function kernelMounts(): string[] {
  // Root needs no capability to write the kernel's settings. For others the mount would only keep a nested sandbox,
  // such as an agent's own, from making its /proc.
  const ownsKernel = statSync("/proc/sys").uid === process.getuid?.();
  return ["--proc", "/proc", "--dev", "/dev", ...(ownsKernel ? ["--ro-bind", "/proc/sys", "/proc/sys"] : [])];
}

function argumentsOf(mount: Mount): string[] {
  if (mount.is === "link") return ["--symlink", mount.target, mount.path];
  if (mount.is === "empty") return ["--tmpfs", mount.path];
  const flag = mount.is === "read" ? "--ro-bind" : "--bind";
  return [mount.isOptional ? `${flag}-try` : flag, mount.source ?? mount.path, mount.path];
}

/** A path as a process in another mount namespace sees it. */
export function pathSeenBy(pid: number, path: string): string {
  return `/proc/${pid}/root${path}`;
}

export const bwrapMissing =
  "the sandbox needs bubblewrap, and no bwrap is on PATH; install it, as with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`";

export interface MachineFacts {
  /** The value of a sysctl, by its path under /proc/sys. */
  setting(name: string): string | undefined;
  isContainer: boolean;
}

function thisMachine(): MachineFacts {
  return {
    setting: (name) =>
      existsSync(`/proc/sys/${name}`) ? readFileSync(`/proc/sys/${name}`, "utf8").trim() : undefined,
    isContainer: ["/.dockerenv", "/run/.containerenv"].some((path) => existsSync(path)),
  };
}

/** What bwrap has said, and how to mend it. */
export function explainBwrapFailure(complaint: string, machine: MachineFacts = thisMachine()): string {
  const cause = complaint.trim().replace(/\s+/g, " ") || "bwrap ended with no word";
  return `the sandbox could not be made (${cause}); ${fixFor(cause, machine)}`;
}

const containerFix =
  "a container must allow user namespaces, as docker's does with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined";

function fixFor(cause: string, { setting, isContainer }: MachineFacts): string {
  if (/source path|Can't (mkdir|create file|chdir|bind mount)/.test(cause))
    return "check that this path is there, and that the user of the run can reach it";
  if (/Resource temporarily unavailable|Cannot fork/.test(cause))
    return "a limit on processes is in the way, such as --max-processes";
  if (cause.includes("maximum number of arguments")) return "it has too many mounts, so shorten PATH";
  // With Ubuntu's rule a namespace is made, and the first use of a capability in it fails.
  const appArmorFix =
    "AppArmor keeps bwrap from user namespaces, so give it a profile that allows them, as docs/sandbox.md shows";
  if (setting("kernel/apparmor_restrict_unprivileged_userns") === "1") return appArmorFix;
  if (setting("kernel/unprivileged_userns_clone") === "0")
    return "allow user namespaces with `sudo sysctl kernel.unprivileged_userns_clone=1`";
  if (setting("user/max_user_namespaces") === "0")
    return "allow user namespaces with `sudo sysctl user.max_user_namespaces=15000`";
  if (isContainer) return containerFix;
  return "bwrap needs unprivileged user namespaces; docs/sandbox.md has the fixes for Ubuntu's AppArmor rule and for containers";
}
