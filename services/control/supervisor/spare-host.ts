// Most of a short run is the start of its host's Node. So where runs follow each other, one host starts ahead.
import type { ChildProcess } from "node:child_process";
import { existsSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import type { ProcessId } from "../../../gen/jaah/store/v1/records_pb.js";
import type { CancelTimer, Clock } from "../../shared/base/clock.js";
import { messageOf } from "../../shared/base/errors.js";
import { installedFile, spareHostCommand } from "../../shared/base/installation.js";
import { limits } from "../../shared/base/limits.js";
import type { Environment } from "../../shared/launch/environment.js";
import { isRunning } from "./hosts.js";

export interface SpawnedHost {
  child: ChildProcess;
  process: ProcessId;
}

/** What a host is started with, and cannot change later. */
export interface HostSetting {
  env: Environment;
  logPath: string;
}

/** At most one host that waits on its stdin for a session's id. It leaves when that closes, so it dies with the service. */
export interface SpareHost {
  /** Gives the spare to a session, if it is what a new host for that would be. */
  take(sessionId: string, setting: HostSetting): SpawnedHost | undefined;
  /** Hears of each host that starts. The second in a row with one environment calls for a spare. */
  noteStart(child: ChildProcess, env: Environment): void;
}

export interface SpareHostOptions {
  stateDir: string;
  spawnHost(command: string[], setting: HostSetting, stdin: "pipe"): Promise<SpawnedHost>;
  clock: Clock;
  log: Logger;
}

interface Spare extends SpawnedHost {
  env: Environment;
  build: number | undefined;
  cancelExpiry: CancelTimer;
}

export function createSpareHost({ stateDir, spawnHost, clock, log }: SpareHostOptions): SpareHost {
  const logPath = join(stateDir, "spare-host.log");
  let spare: Spare | undefined;
  let latestEnv: Environment | undefined;
  let latestChild: ChildProcess | undefined;
  let cancelStart: CancelTimer | undefined;

  function handOver(sessionId: string): void {
    spare?.cancelExpiry();
    spare?.child.stdin?.end(sessionId);
    // One that somebody has stopped would neither attach nor leave.
    spare?.child.kill("SIGCONT");
    spare = undefined;
  }

  /** With no id before its input's end, it leaves. */
  function dismiss(): void {
    handOver("");
  }

  function fits({ env, build, process }: Spare, wanted: Environment): boolean {
    return isDeepStrictEqual(env, wanted) && build === installedBuild() && isRunning(process);
  }

  async function start(env: Environment): Promise<void> {
    if (spare && fits(spare, env)) return;
    dismiss();
    rmSync(logPath, { force: true });
    const build = installedBuild();
    const spawned = await spawnHost(spareHostCommand(), { env, logPath }, "pipe");
    // Its exit tells of a spare that has died.
    spawned.child.stdin?.on("error", () => {});
    spare = { ...spawned, env, build, cancelExpiry: clock.after(limits.spareHostIdleMs, dismiss) };
  }

  function startAfter(delayMs: number, env: Environment): void {
    cancelStart?.();
    cancelStart = clock.after(delayMs, () =>
      start(env).catch((error: unknown) =>
        log.warn({ cause: messageOf(error) }, "no spare host could start"),
      ),
    );
  }

  return {
    take(sessionId: string, setting: HostSetting): SpawnedHost | undefined {
      const taken = spare;
      // A later attempt appends to the log of the first.
      if (!taken || !fits(taken, setting.env) || existsSync(setting.logPath)) return undefined;
      try {
        renameSync(logPath, setting.logPath);
      } catch {
        dismiss();
        return undefined;
      }
      handOver(sessionId);
      return { child: taken.child, process: taken.process };
    },
    noteStart(child: ChildProcess, env: Environment): void {
      const isRepeat = isDeepStrictEqual(env, latestEnv);
      latestEnv = env;
      if (!isRepeat) return;
      // It must not take the processor from a run that is starting or ending.
      startAfter(limits.spareHostAfterStartMs, env);
      latestChild = child;
      child.once("exit", () => {
        if (child === latestChild) startAfter(limits.spareHostAfterExitMs, env);
      });
    },
  };
}

/** An upgrade replaces the file. A spare from before it would load parts of the next release. */
function installedBuild(): number | undefined {
  return statSync(installedFile("jaah-acp-host.bundle.js"), { throwIfNoEntry: false })?.ctimeMs;
}
