// Each start of a launcher has a folder for its socket. A mount of it outlasts a restart of the service.
// A file beside it says how to end the guest, for a service that finds the session's own folder gone.
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { StoredGuest } from "../session/state-attempt.js";
import type { StoredProcess } from "../session/state-settings.js";

export interface GuestNote {
  /** The real path. A copy of the state folder must leave the original's guests alone. */
  stateDir: string;
  sessionId: string;
  attempt: number;
  process: StoredProcess;
  marker: number;
  guest: StoredGuest;
}

export interface SocketFolders {
  socketOf(id: string): string;
  make(id: string): void;
  remove(id: string): void;
  /** Call it once the attempt is stored. The session's records say the same, so it may fail. */
  writeNote(note: GuestNote): void;
  removeNote(id: string): void;
  /** Removes all that is of no live attempt, but for this folder's notes, which it gives. */
  keepOnly(ids: string[]): GuestNote[];
}

export function socketFoldersIn(stateDir: string): SocketFolders {
  const root = join(stateDir, "guests");
  const remove = (name: string): void => rmSync(join(root, name), { recursive: true, force: true });
  const noteName = (id: string): string => `${id}.json`;

  /** Undefined for a folder, or a file that was cut short. */
  function readNote(name: string): GuestNote | undefined {
    try {
      return JSON.parse(readFileSync(join(root, name), "utf8"));
    } catch {
      return undefined;
    }
  }

  return {
    socketOf: (id) => join(root, id, "runtime.sock"),
    make(id: string): void {
      mkdirSync(join(root, id), { recursive: true });
      // The user of the runs may pass through, and change nothing.
      for (const folder of [root, join(root, id)]) chmodSync(folder, 0o711);
    },
    remove,
    writeNote(note: GuestNote): void {
      try {
        writeFileSync(join(root, noteName(note.guest.id)), JSON.stringify(note), { mode: 0o600, flag: "wx" });
      } catch {
        // An earlier service has written it, or the disk is full.
      }
    },
    removeNote: (id) => remove(noteName(id)),
    keepOnly(ids: string[]): GuestNote[] {
      const kept = new Set([...ids, ...ids.map(noteName)]);
      const others = (existsSync(root) ? readdirSync(root) : []).filter((name) => !kept.has(name));
      return others.flatMap((name) => {
        const note = readNote(name);
        if (note?.stateDir === stateDir) return note;
        remove(name);
        return [];
      });
    },
  };
}
