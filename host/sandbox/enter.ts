// Starts one program in a sandbox of its own, and takes over listening sockets on that sandbox's loopback.
import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { Server } from "node:net";
import type { Writable } from "node:stream";
import { limits } from "../../services/shared/base/limits.js";
import { bwrapArguments, explainBwrapFailure, type Mount } from "../../services/shared/linux/bubblewrap.js";
import { closeInheritedOnExec } from "../../services/shared/linux/libc.js";
import { childPids, type ProcessStat, statOf } from "../../services/shared/linux/proc.js";
import { programIn } from "../process/cgroup-entry.js";
import { adopt, type ProgramStart } from "../process/place.js";

export interface EnterOptions extends ProgramStart {
  bwrap: string;
  cgroup: string | undefined;
  mounts: Mount[];
  seccompFile: string;
  ports: number[];
  /** The sandbox stands, and nothing of the run's has run in it. If this throws, nothing will. */
  onReady(init: ProcessStat): void;
}

export interface Entered {
  /** bwrap, which ends with the program, and takes all else in the sandbox with it. */
  child: ChildProcess;
  init: ProcessStat;
  /** In the order of the ports. */
  servers: Server[];
}

const descriptors = { channel: 3, arguments: 4, seccomp: 5 };

/** Runs inside. A socket stays in the network in which it was made, whichever process holds it. */
const listener = `
for (const port of process.argv.slice(1)) {
  const server = require("node:net").createServer();
  server.listen(Number(port), "127.0.0.1", () => process.send(Number(port), server));
}
process.on("message", () => process.exit(0)).on("disconnect", () => process.exit(1));`;

const notFoundCode = 127;

/** The listener leaves before the program starts. Its word from the host also shows that the host still lives. */
const startScript = `
node=$1 listener=$2 ports=$3
shift 3
command -v -- "$1" >/dev/null || exit ${notFoundCode}
(cd / && exec /usr/bin/env -i NODE_CHANNEL_FD=${descriptors.channel} "$node" -e "$listener" $ports) </dev/null || exit
exec "$@" ${descriptors.channel}<&-`;

export async function enterSandbox(options: EnterOptions): Promise<Entered> {
  const child = spawnBwrap(options);
  const pid = await adopt(child);
  const servers = await serversOf(child, options.ports);
  try {
    const init = childPids(pid).map(statOf)[0];
    if (init === undefined) throw new Error("the sandbox ended as it began");
    options.onReady(init);
    child.send("go", () => child.connected && child.disconnect());
    return { child, init, servers };
  } catch (error) {
    for (const server of servers) server.close();
    child.kill("SIGKILL");
    throw error;
  }
}

function spawnBwrap({
  bwrap,
  cgroup,
  mounts,
  seccompFile,
  ports,
  argv,
  cwd,
  env,
  isAgent,
}: EnterOptions): ChildProcess {
  // bwrap starts outside, so it gets none of the run's variables, and a pipe keeps their values out of `ps`.
  const piped = [
    ...bwrapArguments(mounts),
    ...["--seccomp", String(descriptors.seccomp), "--chdir", cwd],
    ...["--unsetenv", "NODE_CHANNEL_FD", "--unsetenv", "NODE_CHANNEL_SERIALIZATION_MODE"],
    ...Object.entries(env).flatMap(([name, value]) => ["--setenv", name, value]),
  ];
  if (piped.some((word) => word.includes("\0")))
    throw new Error("a variable or a path of the sandbox holds a NUL");
  const command = ["/bin/sh", "-c", startScript, "sh", process.execPath, listener, ports.join(" "), ...argv];
  const outside = [bwrap, "--args", String(descriptors.arguments), "--", ...command];
  const [program = "", ...args] = programIn(cgroup, { argv: outside, cwd: "/", env: {} }).argv;
  closeInheritedOnExec();
  const seccomp = openSync(seccompFile, "r");
  try {
    const child = spawn(program, args, {
      cwd: "/",
      env: {},
      detached: true,
      stdio: [isAgent ? "pipe" : "ignore", "pipe", "pipe", "ipc", "pipe", seccomp],
    });
    const pipe = child.stdio?.[descriptors.arguments] as Writable | undefined;
    // A bwrap that does not read them says why by its exit.
    pipe?.on("error", () => {}).end(piped.map((word) => `${word}\0`).join(""));
    return child;
  } finally {
    closeSync(seccomp);
  }
}

function serversOf(child: ChildProcess, ports: number[]): Promise<Server[]> {
  const servers = new Map<unknown, Server>();
  let complaint = "";
  return new Promise((resolve, reject) => {
    const onStderr = (text: string): void => {
      complaint = (complaint + text).slice(-limits.stderrTailBytes);
    };
    const onClose = (code: number | null): void => {
      clearTimeout(deadline);
      for (const server of servers.values()) server.close();
      const isNotFound = code === notFoundCode && complaint === "";
      reject(
        isNotFound
          ? Object.assign(new Error("not found"), { code: "ENOENT" })
          : new Error(explainBwrapFailure(complaint)),
      );
    };
    const onMessage = (port: unknown, server: unknown): void => {
      if (server instanceof Server) servers.set(port, server);
      if (!ports.every((wanted) => servers.has(wanted))) return;
      clearTimeout(deadline);
      child.off("close", onClose).off("message", onMessage).stderr?.off("data", onStderr);
      resolve(ports.flatMap((wanted) => servers.get(wanted) ?? []));
    };
    const deadline = setTimeout(() => {
      onStderr(`it was not ready within ${limits.sandboxStartMs / 1000} s`);
      child.kill("SIGKILL");
      onClose(null);
    }, limits.sandboxStartMs);
    child.on("close", onClose).on("message", onMessage).stderr?.setEncoding("utf8").on("data", onStderr);
  });
}
