import { existsSync } from "node:fs";
import { open } from "node:fs/promises";
import type { GetStatusResponse } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { messageOf } from "../../shared/base/errors.js";
import { version } from "../../shared/base/installation.js";
import { limits } from "../../shared/base/limits.js";
import { ensureService, findService, socketDirs } from "../../shared/client/local-service.js";
import { systemService, whyUnreachable } from "../../shared/client/system-service.js";
import { tryLock } from "../../shared/linux/libc.js";
import { readConfig } from "../../shared/state/config.js";
import { operatorSocketIn, stateDir, systemSocketDir } from "../../shared/state/paths.js";
import { counted } from "../render/words.js";
import { note } from "../terminal/output.js";
import { isOlder, whyOutdated } from "./releases.js";
import { inspectService, type LocalService, pollUntil, stopService } from "./service-process.js";
import { restartUnit, unitOfService } from "./systemd.js";

/** `jaah service restart`. It never puts an on-demand service in the place of one that was started in another way. */
export async function restartService(): Promise<void> {
  await withRestartLock(async () => {
    const socketPath = await findService();
    if (socketPath === undefined) return startFirst();
    const service = await inspectService(socketPath);
    const { pid, version: release } = service.status;
    if (service.isOwnOnDemand) {
      if (isOlder(version, release))
        throw new Error(
          `the service is ${release} and this jaah is only ${version}; restart it with the newer jaah`,
        );
      await checkConfig();
      return note(restarted(await replace(service)));
    }
    const unit = service.process && (await unitOfService(pid));
    if (unit === undefined) {
      throw new Error(
        `the service (pid ${pid}) was not started on demand by you, so jaah cannot start it again as it was.\n` +
          "Stop it with `jaah service stop`, and start it in the same way as before. Runs go on.",
      );
    }
    await restartUnit(unit, socketPath);
    note(restarted((await inspectService(socketPath)).status));
  });
}

/** Replaces the caller's own on-demand service if it is outdated. Of several callers at once, one does it. */
export async function restartIfOutdated(): Promise<void> {
  await withRestartLock(async () => {
    // If it does not answer, someone else is stopping it, and the caller's own retries will start the next.
    const service = await inspectService(operatorSocketIn(stateDir())).catch(() => undefined);
    const why = service?.isOwnOnDemand ? whyOutdated(service.status) : undefined;
    if (service === undefined || why === undefined) return;
    try {
      await checkConfig();
    } catch (error) {
      return note(`jaah: the service is due for a restart, as ${why}, but ${messageOf(error)}`);
    }
    note(restarted(await replace(service), why));
  });
}

async function startFirst(): Promise<void> {
  const system = systemService();
  if (system !== undefined) throw new Error(whyUnreachable(system));
  if (socketDirs().includes(systemSocketDir) && existsSync(systemSocketDir))
    throw new Error("the system's service is not running, or is closed to you; see: systemctl status jaahd");
  const { status } = await inspectService(await ensureService());
  const how = status.onDemand === false ? "its unit" : "one on demand";
  note(`The service was not running. Started ${how} in ${status.stateDir} (pid ${status.pid}).`);
}

/** A service that runs is worth more than one that cannot start. */
async function checkConfig(): Promise<void> {
  await readConfig(stateDir()).catch((error: unknown) => {
    throw new Error(`a new service could not start, so the old one stays: ${messageOf(error)}`);
  });
}

async function replace(service: LocalService): Promise<GetStatusResponse> {
  await stopService(service);
  // The system's service, if there is one, does not know this folder's runs.
  return (await inspectService(await ensureService([stateDir()]))).status;
}

function restarted({ pid, version: release, runs }: GetStatusResponse, why?: string): string {
  const going = runs?.live ? ` Still going: ${counted(runs.live, "run")}.` : "";
  return `Restarted the service${why ? `, as ${why}` : ""}. It is now ${release}, pid ${pid}.${going}`;
}

/**
 * The lock is on the state folder itself, so it needs no room on the disk and leaves no file.
 * Without a folder that the caller can read, there is no service of their own to compete for.
 */
async function withRestartLock(work: () => Promise<void>): Promise<void> {
  const folder = await open(stateDir(), "r").catch(() => undefined);
  if (folder === undefined) return work();
  try {
    const isLocked = await pollUntil(() => tryLock(folder.fd), limits.callMs + limits.serviceStartMs);
    if (!isLocked)
      throw new Error("another jaah is restarting the service, and has not finished; see jaahd.log");
    await work();
  } finally {
    await folder.close();
  }
}
