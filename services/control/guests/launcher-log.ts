// launcher.log in a session's folder: what the latest attempt's launcher, and so its guest, has printed.

import { createReadStream, ftruncateSync, openSync } from "node:fs";
import { stat, truncate } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import type { CancelTimer, Clock } from "../../shared/base/clock.js";
import { limits } from "../../shared/base/limits.js";

export const launcherLogName = "launcher.log";

/** Gives a descriptor that appends, so that a writer goes on from the start of a file that was emptied. */
export function openLauncherLog(path: string): number {
  const fd = openSync(path, "a", 0o600);
  ftruncateSync(fd);
  return fd;
}

/** A guest is not trusted to stop printing, so a file past its bound is emptied. */
export function keepShort(clock: Clock, path: string): CancelTimer {
  function look(): void {
    cancel = clock.after(limits.hostPollMs, look);
    void stat(path)
      .then(({ size }) => (size > limits.launcherLogBytes ? truncate(path) : undefined))
      .catch(() => {});
  }
  let cancel = clock.after(limits.hostPollMs, look);
  return () => cancel();
}

/** Empty if the file has gone. */
export async function tailOf(path: string): Promise<string> {
  const size = (await stat(path).catch(() => undefined))?.size ?? 0;
  if (size === 0) return "";
  const start = Math.max(0, size - limits.stderrTailBytes);
  return stripVTControlCharacters(await text(createReadStream(path, { start, end: size - 1 }))).trim();
}

/** The end of a text on one line, for a message. */
export function lastWordsOf(printed: string): string {
  // The host's own log is there too, in JSON.
  const isWords = (line: string): boolean => line !== "" && !line.startsWith('{"level"');
  const lines = printed.split(/[\r\n]+/).map((line) => line.trim());
  return lines.filter(isWords).slice(-3).join(" | ").slice(-limits.launcherWordsLength).toWellFormed();
}
