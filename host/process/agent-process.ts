import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { finished } from "node:stream/promises";
import { type Clock, within } from "../../services/shared/base/clock.js";
import { errnoOf, messageOf } from "../../services/shared/base/errors.js";
import { limits } from "../../services/shared/base/limits.js";
import type { Redactor } from "../../services/shared/base/redaction.js";
import type { AgentPlan } from "./agent-plan.js";
import type { Place } from "./place.js";
import { sweepDescendants } from "./reaper.js";

export interface Exit {
  exitCode?: number;
  signal?: string;
}

export interface AgentProcess {
  readonly exited: Promise<Exit>;
  /** The process to which its orphans go. */
  readonly reaperPid: number;
  /** Starts to read its stdout. `onEnd` is called when nobody holds that open any more. */
  read(onChunk: (chunk: Buffer) => void, onEnd: () => void): void;
  write(text: string): void;
  /** While held, its stdout is not read, so it slows down and nothing is dropped. */
  hold(held: boolean): void;
  closeStdin(): void;
  /** Signals its whole process group. */
  signal(signal: NodeJS.Signals): void;
  /** Once it has exited: kills what it left, reads its pipes to their end, and gives its last stderr. */
  finish(): Promise<string>;
}

export interface SpawnOptions {
  clock: Clock;
  redactor: Redactor;
  place: Place;
}

export async function spawnAgent(
  plan: AgentPlan,
  { clock, redactor, place }: SpawnOptions,
): Promise<AgentProcess> {
  const program = { argv: plan.argv, cwd: plan.launch.worktree, env: plan.env, isAgent: true };
  const { child, signalGroup, reaperPid } = await place.start(program).catch((error: unknown) => {
    throw new Error(whyNotSpawned(plan, error));
  });

  const { stdin, stdout, stderr } = child as ChildProcessWithoutNullStreams;
  for (const pipe of [stdin, stdout, stderr]) pipe.on("error", () => {});
  const redacted = redactor.stream();
  let tail = "";
  stderr.setEncoding("utf8").on("data", (text: string) => {
    tail = (tail + redacted.push(text)).slice(-limits.stderrTailBytes);
  });

  let held = false;
  let gone = false;
  /** An agent that sends requests and reads no replies is slowed too. After its exit, the rest is a pipe's worth. */
  function regulate(): void {
    if (!gone && (held || stdin.writableLength > limits.agentStdinBytes)) stdout.pause();
    else stdout.resume();
  }
  stdin.on("drain", regulate).on("close", regulate);

  return {
    reaperPid,
    exited: once(child, "exit").then(([exitCode, signal]) => {
      gone = true;
      regulate();
      return { exitCode: exitCode ?? undefined, signal: signal ?? undefined };
    }),
    read: (onChunk, onEnd) => stdout.on("data", onChunk).on("end", onEnd),
    write(text: string): void {
      if (stdin.writable && !stdin.write(text)) regulate();
    },
    hold(value: boolean): void {
      held = value;
      regulate();
    },
    closeStdin: () => stdin.end(),
    signal(signal: NodeJS.Signals): void {
      if (!gone) signalGroup(signal);
    },
    async finish(): Promise<string> {
      await sweepDescendants(clock);
      // With the descendants dead the pipes end at once, unless one was passed to a process outside the tree.
      await within(clock, limits.drainMs, Promise.allSettled([finished(stdout), finished(stderr)]));
      await new Promise((resolve) => setImmediate(resolve));
      for (const pipe of [stdin, stdout, stderr]) pipe.destroy();
      const last = Buffer.from(tail + redacted.flush()).subarray(-limits.stderrTailBytes);
      return last.toString().replace(/^\ufffd+/, "");
    },
  };
}

function whyNotSpawned({ argv: [command], launch, profile }: AgentPlan, error: unknown): string {
  if (!existsSync(launch.worktree)) return `the folder ${launch.worktree} does not exist`;
  if (errnoOf(error) === "EACCES")
    return `the command ${JSON.stringify(command)} may not be run; check its permissions`;
  if (errnoOf(error) !== "ENOENT") return messageOf(error);
  const hint = command === profile.command[0] && profile.installCommand;
  const where = launch.sandbox
    ? " in the sandbox, which has the folders on PATH and those of --allow-read"
    : guestWords(launch);
  return `the command ${JSON.stringify(command)} was not found${where}${hint ? `; install it${guestWords(launch) && " there"} with: ${hint}` : ""}`;
}

function guestWords({ launcher, container }: AgentPlan["launch"]): string {
  if (container) return ` in the image ${container}`;
  return launcher && ` in the guest of the launcher ${launcher}`;
}
