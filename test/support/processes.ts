import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, readlinkSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { allPids, statOf } from "../../services/shared/linux/proc.js";

export const repository = fileURLToPath(new URL("../../", import.meta.url));

export const program = (name) => `${repository}dist/${name}.js`;

/** Copies a folder without the compile cache, in which the programs of other tests may be writing. */
export function copyBuild(from, to) {
  cpSync(from, to, { recursive: true, filter: (path) => !path.endsWith("/compile-cache") });
}

/** Starts a process and collects its output. `done` resolves with `{code, signal, stdout, stderr}`. */
export function start([command, ...args], { input, ...options } = {}) {
  const child = spawn(command, args, options);
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name]?.setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin?.on("error", () => {});
  if (input !== null) child.stdin?.end(input);
  const done = once(child, "close").then(([code, signal]) => ({ code, signal, ...output }));
  return { child, output, done };
}

export const run = (argv, options) => start(argv, options).done;

export function isRunning(pid) {
  const stat = statOf(pid);
  return stat !== undefined && !stat.zombie;
}

/** The live processes that work in a folder or name it in their arguments. */
export function processesIn(folder) {
  return allPids().flatMap((pid) => {
    try {
      const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
      const inside = command.includes(folder) || readlinkSync(`/proc/${pid}/cwd`).startsWith(folder);
      return inside && isRunning(pid) ? { pid, command } : [];
    } catch {
      return [];
    }
  });
}

export function kill(pid, signal = "SIGKILL") {
  if (isRunning(pid)) process.kill(pid, signal);
}

/** A figure of /proc/<pid>/status, such as VmRSS or VmHWM, in millions of bytes. */
export function memoryMb(pid, name = "VmRSS") {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return (Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(status)[1]) * 1024) / 1e6;
}

/** The memory that is a process's own: its share of the pages that no file backs. */
export function privateMemoryMb(pid) {
  const rollup = readFileSync(`/proc/${pid}/smaps_rollup`, "utf8");
  return (Number(/^Pss_Anon:\s+(\d+)/m.exec(rollup)[1]) * 1024) / 1e6;
}

/** Waits until `look` gives something truthy, and gives that. */
export async function until(look, what = look.toString(), timeoutMs = 60_000) {
  const startMs = performance.now();
  for (;;) {
    const found = await look();
    if (found) return found;
    const waitedMs = performance.now() - startMs;
    if (waitedMs > timeoutMs) throw new Error(`gave up waiting for ${what}`);
    // A look may cost a call or a read of a whole log. On a busy machine that would slow what it waits for.
    const pauseMs = Math.min(Math.max(15, waitedMs / 20), 100);
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}

export const jsonLines = (text) =>
  text
    .slice(0, text.lastIndexOf("\n") + 1)
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
