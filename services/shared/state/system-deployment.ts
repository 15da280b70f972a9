// How a client knows of the system deployment while its service is away, and has no socket to show.
import { readFileSync } from "node:fs";
import { chmod, readFile, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { parse, stringify } from "smol-toml";
import type { Config } from "../../../gen/jaah/store/v1/config_pb.js";
import { decodeText } from "../base/text-file.js";
import { realOf } from "../linux/real-paths.js";
import { realDisk, replaceFile } from "./disk.js";
import { systemSocketDir } from "./paths.js";

export interface SystemDeployment {
  /** The file that tells of it. */
  source: string;
  stateDir: string;
  socketDir: string;
  operatorGroup?: string;
}

const markerName = "system.toml";

/** Where the shipped unit keeps them. */
const systemStateDir = "/var/lib/jaah";
const systemConfig = "/etc/jaah/config.toml";

/** Leaves a marker that all can read beside the sockets and in the state folder, where it outlasts a reboot. */
export async function markDeployment(stateDir: string, system: Config["system"]): Promise<void> {
  if (system === undefined) return rm(join(stateDir, markerName), { force: true });
  const text = stringify({
    system: { state_dir: stateDir, socket_dir: system.socketDir, operator_group: system.operatorGroup },
  });
  for (const folder of [system.socketDir, stateDir]) {
    const path = join(folder, markerName);
    // A new file is closed to others for a moment, in which a client could miss it.
    const current = await readFile(path, "utf8").catch(() => undefined);
    if (current !== text) await replaceFile(realDisk, path, text, { synced: true });
    await chmod(path, 0o644);
  }
}

/** Reads the table `[system]` of a marker or a config.toml. A file that is missing, closed or broken tells nothing. */
function readDeployment(source: string): SystemDeployment | undefined {
  try {
    const { system } = parse(decodeText(readFileSync(source), source));
    if (system === undefined) return undefined;
    const { state_dir, socket_dir, operator_group } = system as Record<string, string | undefined>;
    return {
      source,
      stateDir: state_dir ?? systemStateDir,
      socketDir: resolve(dirname(source), socket_dir || systemSocketDir),
      operatorGroup: operator_group || undefined,
    };
  } catch {
    return undefined;
  }
}

/** This machine's. Before the service's first start, or under release 0.1.0, only its config.toml tells. */
export function usualDeployment(): SystemDeployment | undefined {
  return (
    readDeployment(join(systemStateDir, markerName)) ??
    readDeployment(join(systemSocketDir, markerName)) ??
    readDeployment(systemConfig)
  );
}

/** The one that has its state or its sockets in a folder. A copy of that folder belongs to none. */
export function deploymentIn(folder: string): SystemDeployment | undefined {
  const deployment = readDeployment(join(folder, markerName)) ?? usualDeployment();
  if (deployment === undefined) return undefined;
  const isItsFolder = [deployment.stateDir, deployment.socketDir].map(realOf).includes(realOf(folder));
  return isItsFolder ? deployment : undefined;
}
