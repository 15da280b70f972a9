import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../shared/base/errors.js";
import { isId } from "../../shared/base/ids.js";
import type { Environment } from "../../shared/launch/environment.js";
import { type Disk, replaceFile, syncFolder, withFile } from "../../shared/state/disk.js";
import { WriteFailure } from "./line-file.js";
import { createLocks } from "./locks.js";
import { passedEnvFile, readPassedEnv, writePassedEnv } from "./passed-env-file.js";

export const eventsFile = "events.jsonl";
export const recordsFile = "records.jsonl";

/** In format 1 it stood beside each ended session, and was removed before any write to that session's logs. */
export const summaryFile = "summary.json";

/** `sessions/<session_id>/`: the two logs are the truth. All else but the passed variables can be rebuilt. */
export function folderOf(stateDir: string, sessionId: string): string {
  return join(stateDir, "sessions", sessionId);
}

/**
 * The sessions' folders, and their markers in `active/`. A session has a marker from before its first write until
 * it has ended and is archived, so start-up reads those sessions and no others.
 */
export interface SessionFolders {
  readonly stateDir: string;
  readonly disk: Disk;
  ids(): Promise<string[]>;
  /** False too for a folder that holds no more than a creation that was cut short can leave. */
  exists(sessionId: string): boolean;
  pathOf(sessionId: string, name: string): string;
  /** Makes the marker, two empty logs and the file of passed variables. */
  create(sessionId: string, passedEnv?: Environment): Promise<void>;
  readPassedEnv(sessionId: string): Promise<Environment>;
  writePassedEnv(sessionId: string, variables: Environment): Promise<void>;
  markedIds(): Promise<string[]>;
  mark(sessionId: string): Promise<void>;
  unmark(sessionId: string): Promise<void>;
  /** How far a named reader has come. One that is lost starts again from 0, and sends repeats. */
  readCursor(sessionId: string, reader: string): Promise<number>;
  writeCursor(sessionId: string, reader: string, seq: number): Promise<void>;
  /** Removes a session with no crash leaving half of it. */
  remove(sessionId: string): Promise<void>;
  /** Removes what there is of a session that was never stored. */
  discard(sessionId: string): Promise<void>;
  /** Frees the room of a session whose removal a crash cut short. */
  emptyBin(): Promise<void>;
}

export function createSessionFolders(disk: Disk, stateDir: string): SessionFolders {
  const root = join(stateDir, "sessions");
  const markers = join(stateDir, "active");
  const bin = join(root, ".removed");
  const binLock = createLocks();
  const pathOf = (sessionId: string, name: string): string => `${root}/${sessionId}/${name}`;
  const emptyBin = (): Promise<void> => disk.rm(bin, { recursive: true, force: true });
  const unmark = (sessionId: string): Promise<void> => disk.rm(join(markers, sessionId), { force: true });

  async function create(sessionId: string, passedEnv: Environment): Promise<void> {
    const folder = folderOf(stateDir, sessionId);
    await createEmptyFile(disk, join(markers, sessionId));
    await disk.mkdir(folder, { recursive: true, mode: 0o700 });
    await Promise.all(
      [recordsFile, eventsFile].map((name) => createEmptyFile(disk, pathOf(sessionId, name))),
    );
    await writePassedEnv(disk, folder, passedEnv);
    await Promise.all([folder, root, markers].map((path) => syncFolder(disk, path)));
  }

  async function mark(sessionId: string): Promise<void> {
    await createEmptyFile(disk, join(markers, sessionId));
    await syncFolder(disk, markers);
  }

  /** The rename comes first, so that a crash leaves the whole session or none of it. */
  async function remove(sessionId: string): Promise<void> {
    await emptyBin();
    // A session whose folder someone has deleted is damaged, and can be removed too.
    if (existsSync(folderOf(stateDir, sessionId))) await disk.rename(folderOf(stateDir, sessionId), bin);
    await syncFolder(disk, root);
    await emptyBin();
  }

  return {
    stateDir,
    disk,
    ids: () => sessionIdsIn(stateDir),
    exists(sessionId: string): boolean {
      const folder = folderOf(stateDir, sessionId);
      if (!isId(sessionId) || !existsSync(`${folder}/`)) return false;
      return !isNeverStored(folder);
    },
    pathOf,
    create: (sessionId, passedEnv = {}) => create(sessionId, passedEnv).catch(cannotStore(sessionId)),
    readPassedEnv: (sessionId) => readPassedEnv(folderOf(stateDir, sessionId)),
    writePassedEnv: (sessionId, variables) =>
      writePassedEnv(disk, folderOf(stateDir, sessionId), variables).catch(cannotStore(sessionId)),
    markedIds: async () =>
      (await readdir(markers, { withFileTypes: true }))
        .filter((entry) => entry.isFile() && isId(entry.name))
        .map(({ name }) => name),
    mark: (sessionId) => mark(sessionId).catch(cannotStore(sessionId)),
    unmark,
    readCursor: (sessionId, reader) =>
      readFile(pathOf(sessionId, `${reader}.cursor`), "utf8").then(cursorIn, () => 0),
    writeCursor: (sessionId, reader, seq) =>
      replaceFile(disk, pathOf(sessionId, `${reader}.cursor`), `${seq}\n`, { synced: false }),
    remove: (sessionId) => binLock.hold(bin, () => remove(sessionId)),
    async discard(sessionId: string): Promise<void> {
      await disk.rm(folderOf(stateDir, sessionId), { recursive: true, force: true });
      // A power cut must not bring the folder back without its marker: nothing would remove it again.
      await syncFolder(disk, root);
      await unmark(sessionId);
    },
    emptyBin,
  };
}

export async function sessionIdsIn(stateDir: string): Promise<string[]> {
  const entries = await readdir(join(stateDir, "sessions"), { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory() && isId(entry.name)).map(({ name }) => name);
}

function cursorIn(text: string): number {
  return /^\d{1,15}\n$/.test(text) ? Number(text) : 0;
}

/** `readCursor` for a process that may block, and has many to read. */
export function readCursorSync(stateDir: string, sessionId: string, reader: string): number {
  try {
    return cursorIn(readFileSync(join(folderOf(stateDir, sessionId), `${reader}.cursor`), "utf8"));
  } catch {
    return 0;
  }
}

export function createEmptyFile(disk: Disk, path: string): Promise<void> {
  return withFile(disk, path, "w", async () => {});
}

export function hasSummary(stateDir: string, sessionId: string): boolean {
  return existsSync(join(folderOf(stateDir, sessionId), summaryFile));
}

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

const madeAtCreation = [recordsFile, eventsFile, passedEnvFile, `${passedEnvFile}.draft`];

/** Whether a folder has nothing but what its creation makes, and no event. */
export function isUnused(folder: string): boolean {
  const hasNoMore = readdirSync(folder).every((name) => madeAtCreation.includes(name));
  return hasNoMore && sizeOf(join(folder, eventsFile)) === 0;
}

function isNeverStored(folder: string): boolean {
  try {
    return sizeOf(join(folder, recordsFile)) === 0 && isUnused(folder);
  } catch {
    // Something is there that cannot be looked at. Reading the session says what.
    return false;
  }
}

export function cannotStore(sessionId: string): (error: unknown) => never {
  return (error) => {
    throw new WriteFailure(`cannot store session ${sessionId}: ${messageOf(error)}`, { cause: error });
  };
}
