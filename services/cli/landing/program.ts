import { spawn } from "node:child_process";
import { once } from "node:events";
import { type FileHandle, open, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { errnoOf, messageOf } from "../../shared/base/errors.js";
import { newId } from "../../shared/base/ids.js";

export interface ProgramOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  input?: string | Uint8Array | FileHandle;
  /**
   * For a step that must not stop halfway. It gets a process group of its own and no pipe to write to, so it goes
   * on to its end whatever happens to this process. It has no terminal either, and its stdout is dropped.
   */
  outlivesUs?: boolean;
  /** A lock that must last as long as the program does. */
  lock?: FileHandle;
}

export interface ProgramEnd {
  /** Null if a signal ended it. */
  code: number | null;
  stdout: Buffer;
  stderr: string;
}

/** A temporary file that has no name, so that not even SIGKILL leaves it behind. */
export async function namelessFile(): Promise<FileHandle> {
  const path = join(tmpdir(), `jaah-${newId(8)}`);
  const file = await open(path, "wx+", 0o600);
  await unlink(path);
  return file;
}

/** Reads from the start, wherever a writer has left the file's position. */
function contentOf(file: FileHandle): Promise<Buffer> {
  return buffer(file.createReadStream({ start: 0, autoClose: false }));
}

/** Runs a program without a shell. It throws only if the program cannot be started. */
export async function runProgram(name: string, args: string[], options: ProgramOptions): Promise<ProgramEnd> {
  const { cwd, env, input = "", outlivesUs, lock } = options;
  const isBytes = typeof input === "string" || input instanceof Uint8Array;
  const errors = await namelessFile();
  try {
    const child = spawn(name, args, {
      cwd,
      env,
      detached: outlivesUs,
      stdio: [isBytes ? "pipe" : input.fd, outlivesUs ? "ignore" : "pipe", errors.fd, lock?.fd ?? "ignore"],
    });
    // A program that fails early reads no input, and says why itself.
    if (isBytes) child.stdin?.on("error", () => {}).end(input);
    const [[code], stdout] = await Promise.all([
      once(child, "close") as Promise<[number | null]>,
      child.stdout ? buffer(child.stdout) : Buffer.alloc(0),
    ]);
    return { code, stdout, stderr: (await contentOf(errors)).toString().trim() };
  } catch (error) {
    const cause = errnoOf(error) === "ENOENT" ? "it is not on PATH" : messageOf(error);
    throw new Error(`cannot run ${name}: ${cause}`);
  } finally {
    await errors.close();
  }
}
