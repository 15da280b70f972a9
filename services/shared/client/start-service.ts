// Starts the caller's own service where it will outlive the timer, CI job or login that the caller is part of.
import { spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { programCommand } from "../base/installation.js";
import { limits } from "../base/limits.js";
import { desktopVariables } from "../launch/desktop-variables.js";
import { allowListed, type Environment } from "../launch/environment.js";
import { lastingManager, type Manager, userManager } from "../linux/systemd-managers.js";
import { stateDir } from "../state/paths.js";
import { otelVariables } from "../traces/otel-variables.js";

/** The name of a scope that holds an on-demand service. */
export const scopePattern = /^jaahd-[0-9a-f]+\.scope$/;

/** Set where the service should end with its caller's unit, as in a test. */
export function staysWithCaller(): boolean {
  return Boolean(process.env.JAAH_NO_SCOPE);
}

/**
 * Starts the user's own unit, if they have enabled one and mean its state folder. An on-demand service would take
 * the folder's lock from it, as while it restarts.
 */
export async function startUserUnit(): Promise<void> {
  const manager = userManager();
  if (manager === undefined) return;
  const env = { ...allowListed(process.env), ...manager.env };
  const show = ["--user", "show", "--property=Environment", "--value", "jaahd.service"];
  const { stdout } = spawnSync("systemctl", show, { env, encoding: "utf8", timeout: limits.childCommandMs });
  if (stateDir() !== stateDirOfUnit(stdout ?? "", process.env)) return;
  const script = "systemctl --user is-enabled jaahd.service && exec systemctl --user start jaahd.service";
  const shell = spawn("/bin/sh", ["-c", script], { env, stdio: "ignore" });
  await once(shell, "exit");
}

/** From a unit's `Environment`, as systemctl shows it: words, in double quotes where they need them. */
export function stateDirOfUnit(shown: string, callerEnv: NodeJS.ProcessEnv): string {
  const env: NodeJS.ProcessEnv = { ...callerEnv, JAAH_HOME: undefined };
  for (const [word, quoted] of shown.matchAll(/"((?:[^"\\]|\\.)*)"|\S+/g)) {
    const assignment = quoted?.replace(/\\(.)/g, "$1") ?? word;
    const [, name, value] = /^(JAAH_HOME|XDG_STATE_HOME)=(.*)$/.exec(assignment) ?? [];
    if (name !== undefined) env[name] = value;
  }
  return stateDir(env);
}

/**
 * What waits for the service stays in the caller's login. That keeps the login, and so the user's manager and its
 * scopes, for as long as a process left in the background would. It has no variables, as any agent could read them.
 */
const startAndWait = '"$@" & /usr/bin/env -i tail --pid=$! -f /dev/null >/dev/null 2>&1 &';

/** Resolves once the new service listens or has left, with what it wrote to stderr. */
export async function startOnDemand(): Promise<string> {
  const service = [...programCommand("jaahd"), "--on-demand"];
  const manager = staysWithCaller() ? undefined : lastingManager();
  if (manager !== undefined) {
    const complaint = await startInBackground(startAndWait, [...inScope(manager), ...service], manager);
    if (complaint === "" || complaint.startsWith("jaahd: ")) return complaint;
  }
  return startInBackground('"$@" &', service);
}

function inScope({ flag }: Manager): string[] {
  // The hosts of an earlier service keep its scope, so each start has a name of its own.
  const unit = `--unit=jaahd-${randomBytes(4).toString("hex")}`;
  const settings = ["--description=Jaah runtime, on demand", "--property=Delegate=yes"];
  return [
    "systemd-run",
    flag,
    "--scope",
    "--quiet",
    "--collect",
    "--no-ask-password",
    unit,
    ...settings,
    "--",
  ];
}

function serviceEnv(manager?: Manager): Environment {
  return {
    ...allowListed(process.env),
    ...desktopVariables(process.env),
    ...otelVariables(process.env),
    ...manager?.env,
  };
}

/** The shell in between exits at once, so the service is no descendant of the caller, which may be about to become a host. */
async function startInBackground(script: string, argv: string[], manager?: Manager): Promise<string> {
  const shell = spawn("/bin/sh", ["-c", script, "sh", ...argv], {
    cwd: "/",
    detached: true,
    env: { ...serviceEnv(manager), JAAH_HOME: stateDir() },
    stdio: ["ignore", "pipe", "pipe"],
  });
  try {
    const ready = once(shell.stdout, "data").then(() => "");
    return (await Promise.race([ready, text(shell.stderr).catch(() => "")])).trim();
  } finally {
    shell.stdout.destroy();
    shell.stderr.destroy();
  }
}
