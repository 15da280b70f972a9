// A node's whole history is of no use to a collector, which keeps days, and may be billed by the span.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { readTextFile } from "../../shared/base/text-file.js";
import { replaceFile } from "../../shared/state/disk.js";
import type { RelayOptions } from "../relays/relay.js";

/** A service must start on a full disk, where it is needed to make room. So `store` tries again, and never fails. */
export async function firstTurnedOn({
  sessions,
  clock,
  log,
}: Pick<RelayOptions, "sessions" | "clock" | "log">): Promise<{ sinceMs: number; store(): Promise<void> }> {
  const { stateDir, disk } = sessions.folders;
  const path = join(stateDir, "traces.since");
  const isStored = existsSync(path);
  const sinceMs = isStored ? await readTime(path) : clock.now();
  let storing = isStored ? Promise.resolve() : undefined;

  function store(): Promise<void> {
    const text = `${new Date(sinceMs).toISOString()}\n`;
    storing ??= replaceFile(disk, path, text, { synced: true }).catch((error: unknown) => {
      log.warn({ path, cause: messageOf(error) }, "the time at which traces began is not stored yet");
      storing = undefined;
    });
    return storing;
  }

  await store();
  return { sinceMs, store };
}

async function readTime(path: string): Promise<number> {
  const text = (await readTextFile(path, limits.summaryBytes)).trim();
  const timeMs = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Number.NaN;
  if (Number.isNaN(timeMs)) throw new Error(`${path}: it must hold a time, such as 2031-01-05T09:30:00Z`);
  return timeMs;
}
