import { isUtf8 } from "node:buffer";
import type { Stats } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { type Disk, withFile } from "../../shared/state/disk.js";

const newline = 0x0a;

/** Stored bytes that are not what was written. */
export class Damage extends Error {}

/** A write that did not reach the disk. The file is as it was before. */
export class WriteFailure extends Error {}

/** An append-only file of lines. Appends must not overlap. */
export interface LineFile {
  /** Resolves once the lines are synced. */
  append(lines: string[]): Promise<void>;
}

export function isCutShort(found: Stats, syncedBytes: number): boolean {
  return found.isFile() && found.size < syncedBytes;
}

export function cutShortText(path: string): string {
  return `${path} has been cut short, or replaced by an older copy`;
}

export function lineFileAt(disk: Disk, path: string, syncedBytes: number): LineFile {
  /** A failed write may have left bytes behind, which must go before anything follows them. */
  let ragged = false;

  async function write(file: FileHandle, content: Buffer): Promise<void> {
    // A write past the end would fill the gap with NULs.
    if (isCutShort(await file.stat(), syncedBytes)) throw new Damage(cutShortText(path));
    if (ragged) await file.truncate(syncedBytes);
    ragged = true;
    try {
      for (let done = 0; done < content.length; ) {
        done += (await file.write(content, done, content.length - done, syncedBytes + done)).bytesWritten;
      }
      await file.datasync();
    } catch (error) {
      await file.truncate(syncedBytes).catch(() => {});
      throw error;
    }
  }

  return {
    async append(lines: string[]): Promise<void> {
      if (lines.length === 0) return;
      const content = Buffer.from(`${lines.join("\n")}\n`);
      await withFile(disk, path, "r+", (file) => write(file, content)).catch((error: unknown) => {
        if (error instanceof Damage) throw error;
        throw new WriteFailure(`cannot write ${path}: ${messageOf(error)}`, { cause: error });
      });
      ragged = false;
      syncedBytes += content.length;
    },
  };
}

/**
 * Opens a file for appending after a restart. What follows its last whole line was never acknowledged, and is
 * cut. What stays is synced, since the service may have died between a write and its sync.
 */
export function recoverLineFile(disk: Disk, path: string, soundBytes: number): Promise<LineFile> {
  return withFile(disk, path, "r+", async (file) => {
    if ((await file.stat()).size > soundBytes) await file.truncate(soundBytes);
    await file.datasync();
    return lineFileAt(disk, path, soundBytes);
  });
}

export interface Line {
  /** Without its newline. */
  content: Buffer;
  offset: number;
}

/**
 * The lines of a file of JSON from an offset on. A last one with no newline is a torn write, and is left out.
 * No torn write leaves a whole line and then one wrong byte, so that throws: the line was once acknowledged.
 */
export async function* linesFrom(path: string, start: number): AsyncGenerator<Line> {
  const file = await open(path, "r");
  try {
    const { size } = await file.stat();
    let offset = start;
    for (
      let lines = await readLines(file, offset, size);
      lines.length > 0;
      lines = await readLines(file, offset, size)
    ) {
      for (const content of lines) {
        yield { content, offset };
        offset += content.length + 1;
      }
    }
    if (offset === size) return;
    const rest = await readBytes(file, offset, size);
    if (isJson(rest.subarray(0, -1))) throw new Error("a whole line ends in a byte that is no newline");
  } finally {
    await file.close();
  }
}

function isJson(content: Buffer): boolean {
  try {
    JSON.parse(content.toString());
    return true;
  } catch {
    return false;
  }
}

export async function readBytes(file: FileHandle, start: number, end: number): Promise<Buffer> {
  const wanted = Math.max(0, end - start);
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(wanted), 0, wanted, start);
  return buffer.subarray(0, bytesRead);
}

/** The whole lines in about one chunk from an offset: at least one, unless no newline comes before `end`. */
export async function readLines(
  file: FileHandle,
  offset: number,
  end: number,
  chunkBytes: number = limits.readChunkBytes,
): Promise<Buffer[]> {
  if (offset >= end) return [];
  const chunk = await readBytes(file, offset, Math.min(end, offset + chunkBytes));
  const lines: Buffer[] = [];
  for (let start = 0, stop = chunk.indexOf(newline); stop >= 0; stop = chunk.indexOf(newline, start)) {
    lines.push(chunk.subarray(start, stop));
    start = stop + 1;
  }
  return lines.length === 0 && chunk.length === chunkBytes
    ? readLines(file, offset, end, chunkBytes * 2)
    : lines;
}

export function textOf(line: Buffer): string {
  if (!isUtf8(line)) throw new Error("not UTF-8");
  return line.toString();
}
