// A user with no privilege at all, whose Node and agent are under the home as nvm installs them.
import { execFileSync, spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { asUser, isRoot } from "../security/callers.js";
import { installForAll } from "../security/installation.js";
import type { Sandbox } from "../support/sandbox.js";

const uid = 54321;

/** What goes into the user's home. */
export interface NvmInstall {
  node: string;
  /** The agent's `node_modules`. */
  packages: string;
  /** Commands whose binary an install script would have put in place, by their path in `packages`. */
  binaries: Record<string, string>;
}

/**
 * The prefixes of any command, and of the runtime's own programs. In a user namespace that root has made, every id
 * is still root to the kernel. So root enters only the network, and takes a real id.
 */
export function ordinaryPrefixes({ enter }: Sandbox): { command: string[]; runtime: string[] } {
  if (!isRoot) return { command: enter, runtime: enter };
  const command = [...enter.filter((word) => word !== "--user"), ...asUser(uid)];
  const fromCopy = 'name=$(basename "$2"); shift 2; exec node "$0/dist/$name" "$@"';
  return { command, runtime: [...command, "sh", "-c", fromCopy, installForAll().folder] };
}

/** Makes a folder the user's. The files of an installation stay their owner's, as they are links into the cache. */
export function handOver(folder: string): void {
  if (!isRoot) return;
  const change = ["-exec", "chown", "--no-dereference", `${uid}:${uid}`, "{}", "+"];
  execFileSync("find", [folder, "-name", ".nvm", "-prune", "-o", ...change]);
}

/** Gives the folder for PATH. */
export function installLikeNvm(home: string, { node, packages, binaries }: NvmInstall): string {
  const [bin, lib] = ["bin", "lib"].map((name) => join(home, ".nvm/versions/node/current", name));
  for (const folder of [bin, lib]) mkdirSync(folder, { recursive: true });
  linkOrCopy([realpathSync(node)], bin);
  bringLibraries(node, lib);
  linkOrCopy([packages], lib);
  const commands = readdirSync(join(packages, ".bin")).map((name) => [name, join(".bin", name)]);
  for (const [name, path] of Object.entries<string>({ ...Object.fromEntries(commands), ...binaries }))
    symlinkSync(join("../lib/node_modules", path), join(bin, name));
  return bin;
}

/** Unlike nvm's Node, conda's has libraries beside it. One names its settings there, which the user may not reach. */
function bringLibraries(node: string, lib: string): void {
  const prefix = dirname(dirname(node));
  if (!existsSync(join(prefix, "conda-meta"))) return;
  const names = readdirSync(join(prefix, "lib")).filter((name) => name.includes(".so"));
  linkOrCopy(
    names.map((name) => join(prefix, "lib", name)),
    lib,
  );
  const crypto = realpathSync(join(lib, "libcrypto.so"));
  const moved = readFileSync(crypto, "latin1").replaceAll(prefix, "/absent".padEnd(prefix.length, "/"));
  rmSync(crypto);
  writeFileSync(crypto, moved, "latin1");
}

/** An agent has hundreds of megabytes, and a hard link works only within one file system. */
function linkOrCopy(paths: string[], folder: string): void {
  if (spawnSync("cp", ["--archive", "--link", ...paths, folder]).status === 0) return;
  execFileSync("cp", ["--archive", "--remove-destination", ...paths, folder]);
}
