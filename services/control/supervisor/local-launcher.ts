import { closeSync, openSync } from "node:fs";
import type { Logger } from "pino";
import type { Clock } from "../../shared/base/clock.js";
import { hostCommand } from "../../shared/base/installation.js";
import type { RunUser } from "../run-user/run-user.js";
import type { Sessions } from "../store/sessions.js";
import { spawnDetached } from "./detached.js";
import { encloseHost } from "./enclose.js";
import type { Launcher } from "./launcher.js";
import { createSpareHost, type HostSetting, type SpawnedHost } from "./spare-host.js";
import { sweepAttempt } from "./sweep.js";

export interface LocalLauncherOptions {
  sessions: Pick<Sessions, "folders" | "texts">;
  runUser: RunUser;
  runtimeSocket: string;
  /** The cgroup that was delegated to the service. */
  serviceCgroup?: string;
  keepsSpareHost: boolean;
  clock: Clock;
  log: Logger;
}

/** Hosts on the node itself. They call the node's own socket, where the kernel says who they are. */
export function createLocalLauncher(options: LocalLauncherOptions): Launcher {
  const { sessions, runUser, runtimeSocket, serviceCgroup, clock, log } = options;

  async function spawnHost(
    command: string[],
    { env, logPath }: HostSetting,
    stdin: "ignore" | "pipe",
  ): Promise<SpawnedHost> {
    const hostLog = openSync(logPath, "a", 0o600);
    try {
      return await spawnDetached(runUser, [...command, "--socket", runtimeSocket], {
        env,
        stdio: [stdin, "ignore", hostLog],
      });
    } finally {
      closeSync(hostLog);
    }
  }

  const { stateDir } = sessions.folders;
  const spareHost = options.keepsSpareHost ? createSpareHost({ stateDir, spawnHost, clock, log }) : undefined;
  return {
    async start(state, { onExit }) {
      const { sessionId } = state;
      const env = await sessions.texts.callerEnv(state);
      const setting = { env, logPath: sessions.folders.pathOf(sessionId, "host.log") };
      const { child, process } =
        spareHost?.take(sessionId, setting) ?? (await spawnHost(hostCommand(sessionId), setting, "ignore"));
      child.once("exit", onExit);
      spareHost?.noteStart(child, env);
      return { process, cgroup: encloseHost(serviceCgroup, state, process) };
    },
    find: async () => {},
    roleOf(_, evidence) {
      if (evidence.by !== "ancestry") return "stranger";
      return evidence.isRegistered ? "host" : "agent";
    },
    kill: async (host, how) => ({ remains: await sweepAttempt(host, { clock, log, ...how }), notes: [] }),
  };
}
