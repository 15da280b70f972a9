// Runs the launch's `setup` and `verify`. The agent has no part in it.

import { durationMs } from "@bufbuild/protobuf/wkt";
import { CheckPhase } from "../../gen/jaah/runtime/v1/event_pb.js";
import type { Launch } from "../../gen/jaah/runtime/v1/launch_pb.js";
import type { Clock } from "../../services/shared/base/clock.js";
import { formatDuration } from "../../services/shared/base/duration.js";
import { messageOf } from "../../services/shared/base/errors.js";
import { limits } from "../../services/shared/base/limits.js";
import type { Redactor } from "../../services/shared/base/redaction.js";
import type { Environment } from "../../services/shared/launch/environment.js";
import type { Normaliser } from "../events/normaliser.js";
import type { Exit } from "../process/agent-process.js";
import type { Place } from "../process/place.js";
import { sweepDescendants } from "../process/reaper.js";
import { spawnShell } from "../process/shell-command.js";
import type { Backpressure } from "./backpressure.js";
import type { CheckFailure, ChecksResult } from "./state-types.js";

export interface ChecksOptions {
  clock: Clock;
  launch: Launch;
  place: Place;
  env: Environment;
  redactor: Redactor;
  normaliser: Pick<Normaliser, "checkStarted">;
  backpressure: Pick<Backpressure, "control" | "afterReading">;
}

/** Each runs its commands in order, up to the first that fails. The signal cuts it short. */
export interface Checks {
  setUp(signal: AbortSignal): Promise<ChecksResult>;
  verify(signal: AbortSignal): Promise<ChecksResult>;
  /** Resolves when no command runs, its events are written, and nothing that it started lives. Only with no agent. */
  sweep(): Promise<void>;
}

export function createChecks({
  clock,
  launch,
  place,
  env,
  redactor,
  normaliser,
  backpressure,
}: ChecksOptions): Checks {
  let latest: Promise<unknown> | undefined;

  async function sweep(): Promise<void> {
    if (latest === undefined) return;
    await latest;
    latest = undefined;
    await sweepDescendants(clock);
  }

  async function execute(
    command: string,
    timeoutMs: number,
    signal: AbortSignal,
    onOutput: (text: string) => void,
  ): Promise<{ exitCode?: number; problem?: string }> {
    const shell = await spawnShell({ clock, place, command, cwd: launch.worktree, env, onOutput });
    let stoppedBecause: string | undefined;
    function stop(because: string): void {
      stoppedBecause ??= because;
      shell.stop();
    }
    const onAbort = (): void => stop("was cut short");
    if (signal.aborted) onAbort();
    signal.addEventListener("abort", onAbort);
    const stopControl = backpressure.control(shell.hold);
    const cancelTimer = backpressure.afterReading(timeoutMs, () =>
      stop(`was stopped at its time limit of ${formatDuration(timeoutMs)}`),
    );
    const exit = await shell.ended;
    cancelTimer();
    stopControl();
    signal.removeEventListener("abort", onAbort);
    return { exitCode: exit.exitCode, problem: stoppedBecause ?? problemOf(exit) };
  }

  async function runOne(
    phase: CheckPhase,
    command: string,
    signal: AbortSignal,
  ): Promise<CheckFailure | undefined> {
    const timeout = phase === CheckPhase.SETUP ? launch.setupTimeout : launch.verifyTimeout;
    const item = normaliser.checkStarted(phase, command);
    const timeoutMs = timeout ? durationMs(timeout) : limits.checkMs;
    const { exitCode, problem } = await execute(command, timeoutMs, signal, item.addOutput).catch(
      (error: unknown) => ({
        exitCode: undefined,
        problem: `could not be started in ${launch.worktree} (${messageOf(error)})`,
      }),
    );
    const outputTail = item.end({ passed: problem === undefined, exitCode });
    return problem === undefined ? undefined : { command: redactor.text(command), problem, outputTail };
  }

  async function runAll(phase: CheckPhase, commands: string[], signal: AbortSignal): Promise<ChecksResult> {
    for (const command of commands) {
      if (signal.aborted) return { is: "cutShort" };
      const running = runOne(phase, command, signal);
      latest = running;
      const failure = await running;
      if (failure) return signal.aborted ? { is: "cutShort" } : { is: "failed", failure };
    }
    return { is: "passed" };
  }

  return {
    async setUp(signal: AbortSignal): Promise<ChecksResult> {
      const result = await runAll(CheckPhase.SETUP, launch.setup, signal);
      // A later attempt has no set-up, so no attempt may count on a daemon that one has left.
      await sweep();
      return result;
    },
    verify: (signal) => runAll(CheckPhase.VERIFY, launch.verify, signal),
    sweep,
  };
}

function problemOf({ exitCode, signal }: Exit): string | undefined {
  if (signal !== undefined) return `was killed by ${signal}`;
  return exitCode === 0 ? undefined : `exited with code ${exitCode}`;
}
