import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { finished } from "node:stream/promises";
import type { HookConfig } from "../../../gen/jaah/store/v1/config_pb.js";
import { type Clock, timedOut, within } from "../../shared/base/clock.js";
import { formatDuration } from "../../shared/base/duration.js";
import { errnoOf, messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { secretsIn, withoutSecrets } from "../../shared/launch/passed-secrets.js";
import { isInstalled } from "../../shared/linux/find-program.js";
import { type ProcessRef, statOf } from "../../shared/linux/proc.js";
import type { HookUser } from "./hook-user.js";
import type { ProcessMark } from "./process-mark.js";
import type { Delivery, Target } from "./target.js";

export interface CommandOptions {
  clock: Clock;
  user: HookUser;
  mark: ProcessMark;
  timeoutMs: number;
}

/** Runs a program for each notice, which it gets on stdin and nowhere else. No shell is involved. */
export async function openCommand(
  { command, cwd, env: ownEnv }: HookConfig,
  { clock, user, mark, timeoutMs }: CommandOptions,
): Promise<Target> {
  const [program = "", ...args] = command;
  // The service's PATH loses a folder when a sandbox gets it.
  const env = (): NodeJS.ProcessEnv => ({ ...user.env, PATH: process.env.PATH, ...ownEnv });
  const secrets = secretsIn(ownEnv, []);
  const isPath = program.includes("/");
  let running: ProcessRef | undefined;

  function whyMissing(): string {
    if (!existsSync(cwd)) return `its folder ${cwd} does not exist`;
    if (isPath) return `${resolve(cwd, program)} is missing, or cannot be run`;
    const advice = /\s/.test(program)
      ? "give each word apart, as no shell splits them"
      : "give its full path";
    return `its program is not on the service's PATH; ${advice}`;
  }

  async function deliver({ body }: Delivery, stop: AbortSignal): Promise<void> {
    const child = mark.passOn(() =>
      spawn(program, args, {
        ...user.identity,
        cwd,
        env: env(),
        detached: true,
        stdio: ["pipe", "ignore", "pipe"],
      }),
    );
    if (child.pid === undefined) {
      const [error] = await once(child, "error");
      throw new Error(errnoOf(error) === "ENOENT" ? whyMissing() : messageOf(error));
    }
    const leader = statOf(child.pid);
    running = leader;
    let stderr = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      // More is kept than is shown, so that no cut falls inside a secret that is shown.
      stderr = (stderr + text).slice(-limits.hookErrorLength - limits.keyMaxLength);
    });
    // A program need not read its notice.
    child.stdin.on("error", () => {}).end(`${body}\n`);
    const kill = (): void => void child.kill("SIGKILL");
    stop.addEventListener("abort", kill);
    try {
      const exit = await within(clock, timeoutMs, once(child, "exit"));
      await mark.sweep(leader);
      if (exit !== timedOut && exit[0] === 0) return;
      await within(clock, limits.drainMs, Promise.allSettled([finished(child.stderr)]));
      const how = exit === timedOut ? `did not finish in ${formatDuration(timeoutMs)}` : endOf(exit);
      const complaint = withoutSecrets(secrets, stderr).trim().slice(-limits.hookErrorLength).toWellFormed();
      throw new Error(`it ${how}${complaint === "" ? "" : `: ${complaint}`}`);
    } finally {
      running = undefined;
      stop.removeEventListener("abort", kill);
      child.stdin.destroy();
      child.stderr.destroy();
    }
  }

  const isThere = await isInstalled(isPath ? resolve(cwd, program) : program, env().PATH ?? "/usr/bin:/bin");
  return {
    // Someone may have put a whole command line in the first word, and that may hold a secret.
    name: program.split(/\s/, 1)[0] ?? "",
    deliver,
    obstacle: isThere && existsSync(cwd) ? undefined : whyMissing(),
    running: () => running,
  };
}

function endOf([code, signal]: unknown[]): string {
  return signal ? `was killed by ${signal}` : `exited with code ${code}`;
}
