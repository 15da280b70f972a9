import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Disk, replaceFile, syncFolder } from "../../shared/state/disk.js";
import { phaseOf } from "../session/queries.js";
import { linesFrom } from "./line-file.js";
import { replaySession } from "./replay.js";
import {
  createEmptyFile,
  folderOf,
  hasSummary,
  recordsFile,
  sessionIdsIn,
  summaryFile,
} from "./session-folders.js";
import { snapshotFile } from "./snapshot.js";

// From format 1 to 2. The folder is changed first, and then each session by itself, when it is first opened.
// Every step can be repeated, and both formats of a session can be read, so a kill at any point loses nothing.

/** It stands in the state folder while some ended session may still be of format 1. */
const migratingFile = "migrating";

/** Makes `active/` anew, with a marker for each session that is not known to have ended. */
export async function rebuildMarkers(disk: Disk, stateDir: string): Promise<void> {
  const markers = join(stateDir, "active");
  const draft = `${markers}.draft`;
  await disk.rm(draft, { recursive: true, force: true });
  await disk.mkdir(draft, { mode: 0o700 });
  for (const sessionId of await sessionIdsIn(stateDir)) {
    if (!(await isKnownToHaveEnded(stateDir, sessionId))) await createEmptyFile(disk, join(draft, sessionId));
  }
  await syncFolder(disk, draft);
  await disk.rm(markers, { recursive: true, force: true });
  await disk.rename(draft, markers);
  await syncFolder(disk, stateDir);
}

/** Gives a step that makes `active/` again if it has been deleted under a running service. */
export function restoringMarkers(disk: Disk, stateDir: string): () => Promise<void> {
  let rebuilding: Promise<void> | undefined;
  return async () => {
    if (rebuilding === undefined && existsSync(join(stateDir, "active"))) return;
    rebuilding ??= rebuildMarkers(disk, stateDir)
      // The write of a marker that follows then fails too, and is reported.
      .catch(() => {})
      .finally(() => {
        rebuilding = undefined;
      });
    await rebuilding;
  };
}

async function isKnownToHaveEnded(stateDir: string, sessionId: string): Promise<boolean> {
  if (hasSummary(stateDir, sessionId)) return true;
  // Some backups leave out an empty folder, and then a whole history of format 2 comes by here.
  if (!existsSync(join(folderOf(stateDir, sessionId), snapshotFile))) return false;
  const replayed = await replaySession(stateDir, sessionId, "tail");
  return replayed !== undefined && phaseOf(replayed.state) === "ended";
}

export function beginMigration(disk: Disk, stateDir: string): Promise<void> {
  return createEmptyFile(disk, join(stateDir, migratingFile));
}

export function isMigrating(stateDir: string): boolean {
  return existsSync(join(stateDir, migratingFile));
}

export function finishMigration(disk: Disk, stateDir: string): Promise<void> {
  return disk.rm(join(stateDir, migratingFile), { force: true });
}

export function removeSummary(disk: Disk, folder: string): Promise<void> {
  return disk.rm(join(folder, summaryFile), { force: true });
}

/** Gives each record the `after_seq` that a replay found for it. The rest of each line stays as it is. */
export async function writeOrder(disk: Disk, folder: string, order: number[]): Promise<void> {
  const path = join(folder, recordsFile);
  const lines: string[] = [];
  const afterSeqs = order.values();
  for await (const { content } of linesFrom(path, 0)) {
    const record = JSON.parse(content.toString());
    lines.push(`${JSON.stringify({ ...record, after_seq: record.after_seq ?? afterSeqs.next().value })}\n`);
  }
  await replaceFile(disk, path, lines.join(""), { synced: true });
}
