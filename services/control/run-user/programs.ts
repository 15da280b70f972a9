// Programs of the run's user whose input or output is bytes, and may be long.
import { pipeline } from "node:stream/promises";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import type { Environment } from "../../shared/launch/environment.js";
import type { RunUser } from "./run-user.js";

export interface ProgramOptions {
  env?: Environment;
  /** It may be the output of another program, whose failure is then the error. */
  input?: Uint8Array | string | AsyncIterable<Buffer>;
  signal?: AbortSignal;
  /** Hears the end of what the program wrote to stderr, whether it failed or not. */
  onStderr?(text: string): void;
}

/**
 * Yields a program's stdout, no faster than it is read. A failure is an error with its stderr and its `exitCode`.
 * The program and its children are ended when the reader leaves or the signal aborts.
 */
export async function* outputOf(
  user: RunUser,
  argv: [string, ...string[]],
  { env = {}, input, signal, onStderr }: ProgramOptions = {},
): AsyncGenerator<Buffer> {
  signal?.throwIfAborted();
  const child = user.spawn(argv, env);
  let stderr = "";
  const ended = new Promise<number | null>((resolve) => {
    child.once("close", resolve).once("error", (error) => {
      stderr = `${argv[0]} could not be started: ${messageOf(error)}`;
      resolve(null);
    });
  });
  // If its shell was killed, the watcher still holds the pipes, and waits to be told.
  child.once("exit", () => child.stdio[3]?.destroy());
  function stop(): void {
    for (const pipe of child.stdio) pipe?.destroy();
  }
  signal?.addEventListener("abort", stop);
  try {
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-limits.stderrTailBytes);
    });
    // A program that stops reading says why by its exit.
    child.stdin.on("error", () => {});
    let inputError: unknown;
    if (typeof input === "object" && Symbol.asyncIterator in input) {
      pipeline(input, child.stdin).catch((error: unknown) => {
        if ("exitCode" in Object(error)) inputError = error;
      });
    } else child.stdin.end(input);
    yield* child.stdout;
    const exitCode = await ended;
    onStderr?.(stderr);
    if (inputError) throw inputError;
    if (exitCode !== 0) throw Object.assign(new Error(stderr.trim() || `${argv[0]} failed`), { exitCode });
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  } finally {
    signal?.removeEventListener("abort", stop);
    stop();
  }
}

/** Runs a program to its end, within `gitMs`, and gives its stdout. */
export async function runProgram(
  user: RunUser,
  argv: [string, ...string[]],
  options: ProgramOptions = {},
): Promise<Buffer> {
  const overdue = new AbortController();
  const timer = setTimeout(
    () => overdue.abort(new Error(`${argv[0]} took more than ${limits.gitMs / 1000} s`)),
    limits.gitMs,
  );
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of outputOf(user, argv, { ...options, signal: overdue.signal })) {
      bytes += chunk.length;
      if (bytes > limits.frameBytes) throw new Error(`${argv[0]} wrote more than ${limits.frameBytes} bytes`);
      chunks.push(chunk);
    }
  } finally {
    clearTimeout(timer);
  }
  return Buffer.concat(chunks);
}
