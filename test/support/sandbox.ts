import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readlinkSync } from "node:fs";
import type { Server } from "node:net";
import { fileURLToPath } from "node:url";
import { allPids, type ProcessStat, statOf } from "../../services/shared/linux/proc.js";
import { kill } from "./processes.js";

/** A user and network namespace with only loopback, for running programs of other makers. */
export interface Sandbox {
  /** Goes in front of a command to run it inside. Unix sockets with a path work across the wall. */
  enter: string[];
  /** A socket that listens on the sandbox's loopback, to be served by this process. */
  listen(): Promise<Server>;
  /** Every live process inside, however it was started. */
  processes(): ProcessStat[];
  /** Kills whatever is still inside. */
  close(): Promise<void>;
}

const keeper = [process.execPath, fileURLToPath(new URL("sandbox-keeper.mjs", import.meta.url))];

/** Inside, the caller has this id whoever it is outside, so root and other users run the same test. */
function unshareArguments(uid: number): string[] {
  return ["--user", `--map-user=${uid}`, `--map-group=${uid}`, "--keep-caps", "--net", ...keeper];
}

/** Why this machine cannot make a sandbox, or undefined if it can. */
export function whyNoSandbox(): string | undefined {
  for (const [command = "", ...args] of [
    ["unshare", ...unshareArguments(1000)],
    ["nsenter", "--version"],
  ]) {
    const { status, error, stderr } = spawnSync(command, args, { encoding: "utf8" });
    if (status === 0) continue;
    const cause = error?.message ?? /^(Error|unshare): .*/m.exec(stderr)?.[0] ?? stderr;
    return `real agents run only in a network namespace, which needs user namespaces and util-linux 2.35 (${cause})`;
  }
  return undefined;
}

/** `netOnly` is for a container engine, which root must run outside any user namespace. */
export async function openSandbox({ asRoot = false, netOnly = false } = {}): Promise<Sandbox> {
  const child = spawn("unshare", netOnly ? ["--net", ...keeper] : unshareArguments(asRoot ? 0 : 1000), {
    env: { PATH: process.env.PATH },
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const exited = once(child, "exit");

  async function listen(): Promise<Server> {
    child.send("listen");
    const [, server] = await Promise.race([once(child, "message"), exited.then(() => [])]);
    if (server === undefined) throw new Error("the sandbox has ended");
    return server;
  }

  // Until the keeper answers, its pid may still be in this process's namespace.
  (await listen()).close();
  const network = networkOf(child.pid);
  if (network === undefined || network === networkOf(process.pid)) throw new Error("no namespace was made");

  const processes = (): ProcessStat[] =>
    allPids()
      .filter((pid) => pid !== child.pid && networkOf(pid) === network)
      .flatMap((pid) => statOf(pid) ?? [])
      .filter(({ zombie }) => !zombie);

  return {
    enter: [
      "nsenter",
      `--target=${child.pid}`,
      "--net",
      ...(netOnly ? [] : ["--user", "--preserve-credentials"]),
      "--",
    ],
    listen,
    processes,
    async close(): Promise<void> {
      for (const { pid } of processes()) kill(pid);
      child.kill();
      await exited;
    },
  };
}

function networkOf(pid: number | undefined): string | undefined {
  try {
    return readlinkSync(`/proc/${pid}/ns/net`);
  } catch {
    return undefined;
  }
}
