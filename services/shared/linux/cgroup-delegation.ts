// Finds the cgroup below which the service may make those of its runs. No other is written to.
//
// A cgroup that hands controllers to its children can hold no process. So systemd could not restart a unit while runs
// with limits lived below it, and they live below a second unit, which only holds them.
import { spawnSync } from "node:child_process";
import { existsSync, rmdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { limits } from "../base/limits.js";
import { canMove, cgroupOf, makeCgroup, wordsOf, writeControl } from "./cgroup.js";
import { extendedAttribute } from "./libc.js";
import { descendantsOf } from "./proc.js";

export type Controller = "memory" | "cpu" | "pids";

const controllers: Controller[] = ["memory", "cpu", "pids"];

/** Where a unit's own processes go, to make way for the controllers. */
const unitLeaf = "unit";

const holderSuffix = "-runs.service";

/** That of NAME-runs.service beside the service's NAME.service, or else the service's own. */
export function delegatedCgroup(): string | undefined {
  const own = ownUnitCgroup();
  if (own === undefined) return undefined;
  const holder = own.replace(/\.service$/, holderSuffix);
  const isUsable = (folder: string): boolean =>
    existsSync(folder) && canMove(process.pid, folder) && isDelegated(folder) && takesChildren(folder);
  return [...new Set([holder, own])].find(isUsable);
}

function ownUnitCgroup(): string | undefined {
  const own = cgroupOf("self");
  return own && basename(own) === unitLeaf ? dirname(own) : own;
}

/** systemd marks it from release 251, but a user's manager does so only in later ones, and must be asked. */
function isDelegated(folder: string): boolean {
  if (["user.delegate", "trusted.delegate"].some((name) => extendedAttribute(folder, name) === "1"))
    return true;
  const uid = process.geteuid?.();
  if (!folder.includes(`/user@${uid}.service/`)) return false;
  const { stdout } = spawnSync(
    "systemctl",
    ["--user", "show", "--property=Delegate", "--", basename(folder)],
    {
      env: { PATH: "/usr/bin:/bin", XDG_RUNTIME_DIR: `/run/user/${uid}` },
      encoding: "utf8",
      timeout: limits.childCommandMs,
    },
  );
  return stdout?.trim() === "Delegate=yes";
}

function takesChildren(folder: string): boolean {
  const trial = join(folder, `trial-${process.pid}`);
  try {
    makeCgroup(trial);
    rmdirSync(trial);
    return true;
  } catch {
    return false;
  }
}

/** Turns on what controllers it can below a delegated cgroup, and gives those that are on. It may be repeated. */
export function enableControllers(folder: string): Controller[] {
  const listedIn = (name: string): Controller[] =>
    controllers.filter((controller) => wordsOf(folder, name).includes(controller));
  const enabled = listedIn("cgroup.subtree_control");
  const offered = listedIn("cgroup.controllers");
  if (enabled.length === offered.length || !isNeverRestarted(folder)) return enabled;
  try {
    vacate(folder);
    handDown(folder, offered);
    return offered;
  } catch {
    // It has processes that are not the service's to move, or it is read-only now.
    return enabled;
  }
}

export function handDown(folder: string, enabled: Controller[]): void {
  writeControl(folder, "cgroup.subtree_control", enabled.map((name) => `+${name}`).join(" "));
}

function isNeverRestarted(folder: string): boolean {
  return folder.endsWith(".scope") || (folder.endsWith(holderSuffix) && folder !== ownUnitCgroup());
}

function vacate(folder: string): void {
  const residents = wordsOf(folder, "cgroup.procs").map(Number);
  const own = [process.pid, ...descendantsOf(process.pid).map(({ pid }) => pid)];
  const isShared = folder === ownUnitCgroup() && !residents.every((pid) => own.includes(pid));
  if (isShared) throw new Error(`${folder} has other processes than the service's`);
  const leaf = join(folder, unitLeaf);
  makeCgroup(leaf);
  for (const pid of residents) writeControl(leaf, "cgroup.procs", pid);
}
