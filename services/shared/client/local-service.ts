import { once } from "node:events";
import { sleep, systemClock, timedOut, within } from "../base/clock.js";
import { formatDuration } from "../base/duration.js";
import { limits } from "../base/limits.js";
import { backoffMs } from "../base/retry.js";
import { connectSocket } from "../linux/socket-path.js";
import { operatorSocketIn, stateDir, systemSocketDir } from "../state/paths.js";
import { startOnDemand, startUserUnit } from "./start-service.js";
import { type SystemService, systemService, whyUnreachable } from "./system-service.js";

export async function isListening(socketPath: string): Promise<boolean> {
  try {
    const socket = connectSocket(socketPath);
    await once(socket, "connect");
    socket.destroy();
    return true;
  } catch {
    return false;
  }
}

/** The folders in which a service's sockets may be. An explicit `$JAAH_HOME` means that service alone. */
export function socketDirs(): string[] {
  const system = systemService();
  if (system !== undefined) return [system.socketDir];
  return process.env.JAAH_HOME ? [stateDir()] : [stateDir(), systemSocketDir];
}

/** The operator socket of a running service that the caller can reach. */
export async function findService(dirs: string[] = socketDirs()): Promise<string | undefined> {
  for (const socketPath of dirs.map(operatorSocketIn)) {
    if (await isListening(socketPath)) return socketPath;
  }
  return undefined;
}

/** The operator socket of a running service. The system's is waited for, and the caller's own is started. */
export async function ensureService(dirs: string[] = socketDirs(), onWait?: () => void): Promise<string> {
  const found = await findService(dirs);
  if (found !== undefined) return found;
  const system = systemService();
  return system === undefined ? startOwnService(dirs) : awaitSystemService(system, onWait);
}

async function awaitSystemService(system: SystemService, onWait?: () => void): Promise<string> {
  const socketPath = operatorSocketIn(system.socketDir);
  if (system.standing !== "operator") throw new Error(whyUnreachable(system));
  const deadline = systemClock.monotonicMs() + limits.serviceStartMs;
  onWait?.();
  for (let looks = 0; !(await isListening(socketPath)); looks++) {
    if (systemClock.monotonicMs() > deadline) throw new Error(whyUnreachable(system));
    await sleep(systemClock, backoffMs(looks, limits.hostPollMs));
  }
  return socketPath;
}

/** Of two that start, the lock keeps one. */
async function startOwnService(dirs: string[]): Promise<string> {
  await within(systemClock, limits.serviceStartMs, startUserUnit());
  const deadline = systemClock.monotonicMs() + limits.serviceStartMs;
  for (let starts = 0; ; starts++) {
    const found = await findService(dirs);
    if (found !== undefined) return found;
    // The lock's holder may be still starting, or already leaving.
    if (starts > 0) await sleep(systemClock, backoffMs(starts));
    const complaint = await within(systemClock, deadline - systemClock.monotonicMs(), startOnDemand());
    if (complaint === timedOut || systemClock.monotonicMs() > deadline) {
      const waited = formatDuration(limits.serviceStartMs);
      throw new Error(`no service answered in ${stateDir()} within ${waited}; see jaahd.log there`);
    }
    if (complaint !== "")
      throw new Error(`the service could not start: ${complaint.replace(/^jaahd: /, "")}`);
  }
}
