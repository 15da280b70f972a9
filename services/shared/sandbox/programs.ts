// Collects the read-only mounts of a sandbox: the system, and programs with all that they need.
import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { kernelFolders, type Mount } from "../linux/bubblewrap.js";
import { isProgram } from "../linux/find-program.js";
import { isInside, isInsideAny, resolveIfThere } from "../linux/real-paths.js";
import {
  type Installation,
  installationOfFolder,
  installationOfProgram,
  packageOf,
} from "./installations.js";
import { hiddenSystemFolders, systemFolders } from "./system-files.js";

export interface ProgramMounts {
  readonly mounts: Mount[];
  /** Variables that those programs need. */
  readonly env: Record<string, string>;
  /** A folder on PATH. */
  addFolder(path: string): void;
  addProgram(path: string): void;
  /** A file with the package that it belongs to. */
  addScript(path: string): void;
  /** A file or folder by itself. */
  add(path: string): void;
}

export interface ProgramOptions {
  /** The real path of the user's home. */
  home: string;
  /** Folders whose links may be an agent's or a stranger's, and so must not decide what is mounted. */
  untrusted: string[];
  /** Mounted over a file to hide it. */
  emptyFile: string;
}

/** Where the tools that are installed in a folder keep tokens, and where a checkout does. */
const credentialNames = [
  ".npmrc",
  "npmrc",
  "etc/npmrc",
  "npm/npmrc",
  "node_modules/npm/npmrc",
  "lib/node_modules/npm/npmrc",
  "npm/.npmrc",
  ".yarnrc.yml",
  ".pypirc",
  "pip.conf",
  ".condarc",
  "credentials",
  "credentials.toml",
  "credentials.json",
  ".netrc",
  ".git-credentials",
  ".git/config",
  ".env",
  ".env.local",
  ".envrc",
  ".ssh",
  ".aws",
];

/** Other programs keep their files and sockets in these. */
const sharedFolders = ["/tmp", "/var/tmp", "/run", "/etc", "/home", "/var"];

export function systemAndPrograms(
  system: string[],
  { home, untrusted, emptyFile }: ProgramOptions,
): ProgramMounts {
  const mounts: Mount[] = [];
  const env: Record<string, string> = {};
  const mounted: string[] = [];
  const searched = new Set<string>();
  const tooWide = [home, join(home, ".local/share"), join(home, ".config"), ...sharedFolders];

  /** Gives the real path, and keeps the links to it. */
  function follow(path: string): string | undefined {
    const resolved = resolveIfThere(path);
    if (resolved === undefined) return undefined;
    const { real, links } = resolved;
    const leaves = (folder: string): boolean =>
      !isInside(real, folder) && links.some((link) => isInside(link.path, folder));
    if (untrusted.some(leaves) || tooWide.some((folder) => isInside(folder, real))) return undefined;
    mounts.push(...links);
    return real;
  }

  function add(path: string): void {
    const real = follow(path);
    if (real === undefined || isInsideAny(real, [...mounted, ...kernelFolders])) return;
    mounted.push(real);
    mounts.push({ is: "read", path: real }, ...credentialsIn(real, emptyFile));
  }

  function addInstallation(installation: Installation): void {
    for (const path of installation.paths) add(path);
    Object.assign(env, installation.env);
  }

  function addProgram(path: string): void {
    const real = isProgram(path) ? follow(path) : undefined;
    if (real === undefined) return;
    const installation = installationOfProgram(real, home);
    addInstallation(installation);
    // A virtual environment's python is a link to another installation.
    if (installation.paths[0] !== real) addLinkedPrograms(join(real, ".."));
  }

  function addLinkedPrograms(folder: string): void {
    if (searched.has(folder) || isInsideAny(folder, untrusted) || isOfDistribution(folder)) return;
    searched.add(folder);
    for (const name of linksIn(folder)) addProgram(join(folder, name));
  }

  for (const resolved of system.map(resolveIfThere)) {
    if (resolved === undefined) continue;
    mounts.push(...resolved.links);
    if (isInsideAny(resolved.real, mounted)) continue;
    mounted.push(resolved.real);
    mounts.push({ is: "read", path: resolved.real });
  }
  mounts.push(...hiddenSystemFolders.flatMap((path) => hiding(path, emptyFile)));

  return {
    mounts,
    env,
    add,
    addProgram,
    addFolder(path: string): void {
      const real = follow(path);
      if (real === undefined) return;
      addInstallation(installationOfFolder(real, home));
      addLinkedPrograms(real);
    },
    addScript(path: string): void {
      const real = follow(path);
      if (real === undefined || !lstatSync(real).isFile()) return;
      addInstallation(installationOfProgram(real, home));
      add(packageOf(real, home) ?? real);
    },
  };
}

/** Its many links stay within the system. */
function isOfDistribution(folder: string): boolean {
  return isInsideAny(folder, systemFolders) && !isInside(folder, "/usr/local");
}

function linksIn(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
      entry.isSymbolicLink() ? entry.name : [],
    );
  } catch {
    // PATH may name a file, or a folder that cannot be listed.
    return [];
  }
}

function credentialsIn(folder: string, emptyFile: string): Mount[] {
  return credentialNames.flatMap((name) => hiding(join(folder, name), emptyFile));
}

/** Nothing for a link: what it leads to is visible or not by its own path. */
function hiding(path: string, emptyFile: string): Mount[] {
  if (resolveIfThere(path)?.real !== path) return [];
  return [lstatSync(path).isDirectory() ? { is: "empty", path } : { is: "read", path, source: emptyFile }];
}
