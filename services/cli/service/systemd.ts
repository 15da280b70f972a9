import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { isListening } from "../../shared/client/local-service.js";
import { type SystemdUnit, systemdUnitOf } from "../../shared/linux/process-origin.js";
import { userManager } from "../../shared/linux/systemd-managers.js";
import { pollUntil } from "./service-process.js";

async function systemctl({ name, ofUser }: SystemdUnit, ...words: string[]): Promise<string> {
  const args = [...(ofUser ? ["--user"] : []), "--no-ask-password", ...words, "--", name];
  const timeout = limits.callMs + limits.serviceStartMs;
  const env = { ...process.env, ...userManager()?.env };
  return (await promisify(execFile)("systemctl", args, { timeout, env })).stdout.trim();
}

/** The unit whose main process the service is. One that a person started from a unit's shell has none. */
export async function unitOfService(pid: number): Promise<SystemdUnit | undefined> {
  const unit = systemdUnitOf(pid);
  if (unit === undefined) return undefined;
  const mainPid = await systemctl(unit, "show", "--property=MainPID", "--value").catch(() => "");
  return mainPid === String(pid) ? unit : undefined;
}

/** Resolves once the new service listens. */
export async function restartUnit(unit: SystemdUnit, socketPath: string): Promise<void> {
  const command = commandFor(unit);
  await systemctl(unit, "restart").catch((error: unknown) => {
    throw new Error(`${messageOf(error).trim()}\nRestart it with: ${command} restart ${unit.name}`);
  });
  if (!(await pollUntil(() => isListening(socketPath), limits.serviceStartMs)))
    throw new Error(`the service has not come back; see: ${command} status ${unit.name}`);
}

/** What follows a plain stop of a unit's service, if systemd undoes that. */
export async function restartNote(unit: SystemdUnit): Promise<string | undefined> {
  const policy = await systemctl(unit, "show", "--property=Restart", "--value").catch(() => "");
  if (policy !== "always" && policy !== "on-success") return undefined;
  return `systemd starts it again. To keep it stopped, run: ${commandFor(unit)} stop ${unit.name}`;
}

function commandFor(unit: SystemdUnit): string {
  return unit.ofUser ? "systemctl --user" : "sudo systemctl";
}
