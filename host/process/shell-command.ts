import { once } from "node:events";
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { type Clock, within } from "../../services/shared/base/clock.js";
import { limits } from "../../services/shared/base/limits.js";
import type { Environment } from "../../services/shared/launch/environment.js";
import type { Exit } from "./agent-process.js";
import type { Place } from "./place.js";

export interface ShellOptions {
  clock: Clock;
  place: Place;
  command: string;
  cwd: string;
  env: Environment;
  /** Its stdout and stderr, in the order in which it wrote them. */
  onOutput(text: string): void;
}

export interface ShellCommand {
  /** Resolves when it has exited, the rest of its process group is killed, and its output is read. */
  readonly ended: Promise<Exit>;
  /** While held, its output is not read, so it slows down and nothing is dropped. */
  hold(held: boolean): void;
  /** SIGTERM to its process group, and SIGKILL if that is not enough. */
  stop(): void;
}

export async function spawnShell({
  clock,
  place,
  command,
  cwd,
  env,
  onOutput,
}: ShellOptions): Promise<ShellCommand> {
  const joiningOutputs = ["/bin/sh", "-c", 'exec /bin/sh -c "$0" 2>&1', command];
  const { child, signalGroup } = await place.start({ argv: joiningOutputs, cwd, env, isAgent: false });
  const stdout = child.stdout as Readable;
  child.stderr?.destroy();
  const exited = once(child, "exit");
  let hasExited = false;
  stdout.setEncoding("utf8").on("data", onOutput);

  async function finish(): Promise<Exit> {
    const [exitCode, signal] = await exited;
    hasExited = true;
    signalGroup("SIGKILL");
    // What is left is a pipe's worth, unless a daemon has left the group with that pipe.
    await within(clock, limits.drainMs, Promise.allSettled([finished(stdout.resume())]));
    await new Promise((resolve) => setImmediate(resolve));
    stdout.destroy();
    return { exitCode: exitCode ?? undefined, signal: signal ?? undefined };
  }

  return {
    ended: finish(),
    hold(held: boolean): void {
      if (held && !hasExited) stdout.pause();
      else stdout.resume();
    },
    stop(): void {
      if (hasExited) return;
      signalGroup("SIGTERM");
      void within(clock, limits.sigkillMs, exited).then(() => hasExited || signalGroup("SIGKILL"));
    },
  };
}
