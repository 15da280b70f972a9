// The files of cgroup v2.
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { type ProcessStat, statOf } from "./proc.js";

const root = "/sys/fs/cgroup";

/** The folder of a process's cgroup. Undefined without cgroup v2, and at the root, as in a container. */
export function cgroupOf(pid: number | "self"): string | undefined {
  const path = /^0::(\/.+)$/m.exec(readControl(`/proc/${pid}`, "cgroup"))?.[1];
  return path && join(root, path);
}

/** To move a process, one must be able to write the nearest cgroup that has both places below it. */
export function canMove(pid: number, target: string): boolean {
  let common = cgroupOf(pid) ?? root;
  while (common !== root && !`${target}/`.startsWith(`${common}/`)) common = dirname(common);
  return canWrite(common, "cgroup.procs");
}

/** Empty if the cgroup has gone, or if this kernel or its controllers have no such file. */
export function readControl(folder: string, name: string): string {
  try {
    return readFileSync(join(folder, name), "utf8");
  } catch {
    return "";
  }
}

export function writeControl(folder: string, name: string, value: string | number): void {
  writeFileSync(join(folder, name), String(value), { flag: "r+" });
}

export function canWrite(folder: string, name: string): boolean {
  try {
    accessSync(join(folder, name), constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** A figure from a file whose lines are `KEY NUMBER`. */
export function counterOf(folder: string, name: string, key: string): number {
  return Number(new RegExp(`^${key} (\\d+)$`, "m").exec(readControl(folder, name))?.[1] ?? 0);
}

export function wordsOf(folder: string, name: string): string[] {
  return readControl(folder, name).match(/\S+/g) ?? [];
}

/** A cgroup and all below it, parents first. A run may have made some of its own. */
function treeOf(folder: string): string[] {
  const folders = [folder];
  for (const parent of folders) {
    try {
      const children = readdirSync(parent, { withFileTypes: true }).filter((entry) => entry.isDirectory());
      for (const { name } of children) folders.push(join(parent, name));
    } catch {
      // It has just gone.
    }
  }
  return folders;
}

/** The processes in a cgroup and below it. */
export function pidsIn(folder: string): number[] {
  return treeOf(folder).flatMap((each) => wordsOf(each, "cgroup.procs").map(Number));
}

/** Kills all of a cgroup at once where the kernel can (5.14 or later), and returns the processes still in it. */
export function killCgroup(folder: string): ProcessStat[] {
  try {
    writeControl(folder, "cgroup.kill", 1);
  } catch {
    // The caller kills them one by one.
  }
  return pidsIn(folder).flatMap((pid) => statOf(pid) ?? []);
}

/** It makes no parent: the cgroup of a unit that has stopped is systemd's to make again. */
export function makeCgroup(folder: string): void {
  if (!existsSync(folder)) mkdirSync(folder);
}

export function removeCgroup(folder: string): void {
  for (const each of treeOf(folder).reverse()) {
    try {
      rmdirSync(each);
    } catch {
      // It is gone, or a process that cannot be killed still holds it.
    }
  }
}
