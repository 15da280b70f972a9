import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { ProcessId } from "../../../gen/jaah/store/v1/records_pb.js";
import type { Environment } from "../../shared/launch/environment.js";
import type { RunUser } from "../run-user/run-user.js";
import { identify } from "./hosts.js";

export interface DetachedOptions {
  env: Environment;
  stdio: ("ignore" | "pipe" | number)[];
}

/** The process gets a session of its own, so it outlives the service. */
export async function spawnDetached(
  user: RunUser,
  [program = "", ...args]: string[],
  { env, stdio }: DetachedOptions,
): Promise<{ child: ChildProcess; process: ProcessId }> {
  const child = spawn(program, args, {
    ...user.identity,
    cwd: "/",
    // With a fixed threshold, glibc gives large buffers back when they are freed.
    env: { ...env, MALLOC_MMAP_THRESHOLD_: "131072" },
    detached: true,
    stdio,
  });
  const process = child.pid === undefined ? undefined : identify(child.pid);
  if (process === undefined) throw (await once(child, "error"))[0];
  child.unref();
  return { child, process };
}
