import type { FileHandle } from "node:fs/promises";
import { errnoOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { realDisk, withFile } from "../../shared/state/disk.js";
import { Damage, readBytes, readLines, textOf } from "./line-file.js";

/** How much of a session's log is synced. */
export interface LogEnd {
  seq: number;
  bytes: number;
}

/** A reader's place in a log. It holds no file and no lines between reads, so a slow reader costs nothing. */
export interface EventCursor {
  /** The `seq` of the last line that it gave. */
  readonly seq: number;
  /** The next lines, about a chunk of them. None only at the end. Damage is thrown when it is reached. */
  read(end: LogEnd, chunkBytes?: number): Promise<string[]>;
  /** Moves on to the end of a line that the reader has from elsewhere. */
  skipTo(place: LogEnd): void;
}

const probeBytes = 4096;

export function createEventCursor(path: string, afterSeq: number): EventCursor {
  let seq = afterSeq;
  let offset: number | undefined;

  async function readFrom(file: FileHandle, end: LogEnd, chunkBytes?: number): Promise<string[]> {
    offset ??= await seek(file, seq + 1, end);
    const given: string[] = [];
    for (const line of await readLines(file, offset, end.bytes, chunkBytes)) {
      const text = seq < end.seq ? soundLine(line, seq + 1) : undefined;
      if (text === undefined) break;
      given.push(text);
      offset += line.length + 1;
      seq++;
    }
    return given;
  }

  return {
    get seq(): number {
      return seq;
    },
    async read(end: LogEnd, chunkBytes?: number): Promise<string[]> {
      if (seq >= end.seq) {
        if (seq === end.seq) offset = end.bytes;
        return [];
      }
      return readOrDamage(path, seq + 1, (file) => readFrom(file, end, chunkBytes));
    },
    skipTo(place: LogEnd): void {
      seq = place.seq;
      offset = place.bytes;
    },
  };
}

/** Reads a log backwards: each call gives about a chunk of lines, up to the one with a `seq`. */
export function createBackwardCursor(path: string, end: LogEnd): (seq: number) => Promise<string[]> {
  /** Where the lines that it has given start. */
  let offset: number | undefined;

  async function readFrom(file: FileHandle, seq: number): Promise<string[]> {
    offset ??= seq === end.seq ? end.bytes : await seek(file, seq + 1, end);
    const given: string[] = [];
    for (const line of await linesBefore(file, offset)) {
      const text = soundLine(line, seq - given.length);
      if (text === undefined) break;
      given.push(text);
      offset -= line.length + 1;
    }
    return given.reverse();
  }

  return (seq) => readOrDamage(path, seq, (file) => readFrom(file, seq));
}

/** The whole lines in about one chunk before a line's start, newest first. */
async function linesBefore(
  file: FileHandle,
  offset: number,
  chunkBytes: number = limits.readChunkBytes,
): Promise<Buffer[]> {
  const start = Math.max(0, offset - chunkBytes);
  const chunk = await readBytes(file, start, offset);
  if (chunk.length < offset - start) return [];
  const lines: Buffer[] = [];
  for (let stop = chunk.length - 1; stop > 0; ) {
    const before = chunk.lastIndexOf("\n", stop - 1);
    if (before >= 0 || start === 0) lines.push(chunk.subarray(before + 1, stop));
    stop = before;
  }
  return lines.length === 0 && start > 0 ? linesBefore(file, offset, chunkBytes * 2) : lines;
}

async function readOrDamage(
  path: string,
  seq: number,
  read: (file: FileHandle) => Promise<string[]>,
): Promise<string[]> {
  const lines = await withFile(realDisk, path, "r", read).catch((error: unknown) => {
    if (errnoOf(error) === "ENOENT") return [];
    throw error;
  });
  if (lines.length === 0) throw new Damage(`${path} is damaged at line ${seq}`);
  return lines;
}

function seqOf(line: Buffer): number {
  return Number(/^\{"v":\d+,"seq":(\d+),/.exec(line.toString("latin1", 0, 48))?.[1]);
}

function soundLine(line: Buffer, seq: number): string | undefined {
  try {
    const text = textOf(line);
    return (JSON.parse(text) as { seq: unknown }).seq === seq ? text : undefined;
  } catch {
    return undefined;
  }
}

/** The offset of the line with a `seq`, by bisection: the lines are in order, so the log is its own index. */
async function seek(file: FileHandle, seq: number, end: LogEnd): Promise<number> {
  if (seq === 1) return 0;
  let low = 0;
  for (let high = end.bytes; high - low > limits.readChunkBytes; ) {
    const middle = Math.floor((low + high) / 2);
    const [rest] = await readLines(file, middle, end.bytes, probeBytes);
    const start = middle + (rest?.length ?? 0) + 1;
    const [next] = await readLines(file, start, end.bytes, probeBytes);
    if (next !== undefined && seqOf(next) <= seq) low = start;
    else high = middle;
  }
  for (;;) {
    const lines = await readLines(file, low, end.bytes);
    if (lines.length === 0) return low;
    for (const line of lines) {
      if (seqOf(line) >= seq) return low;
      low += line.length + 1;
    }
  }
}
