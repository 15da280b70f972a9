// Finds out that someone has deleted or cut what the service is writing to. A run could then never be stopped by a command.
import { fstatSync, openSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { errnoOf } from "../../shared/base/errors.js";
import type { State } from "../session/state.js";
import { cutShortText, isCutShort } from "./line-file.js";
import { eventsFile, folderOf, recordsFile } from "./session-folders.js";

/** Any other failure may pass, and is no reason to end a run. */
function look(path: string): Stats | "gone" | "unknown" {
  try {
    return statSync(path);
  } catch (error) {
    return errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR" ? "gone" : "unknown";
  }
}

/** What an unended session has lost, in words. `lost` is a path that the caller knows to be gone. */
export function lossOf(
  stateDir: string,
  state: State,
  lost: string | undefined = lostPartOf(stateDir, state.sessionId),
): string | undefined {
  if (lost) return `${lost} has been deleted or moved`;
  const short = shortLogOf(stateDir, state);
  return short && cutShortText(short);
}

/** The folder or the log that a stored session has lost, if any. */
export function lostPartOf(stateDir: string, sessionId: string): string | undefined {
  const folder = folderOf(stateDir, sessionId);
  const logs = [recordsFile, eventsFile].map((name) => join(folder, name));
  const lostLog = logs.find((path) => look(path) === "gone");
  return lostLog && [stateDir, folder, lostLog].find((path) => look(path) === "gone");
}

/** A log that holds less than the session has stored in it, if any. */
function shortLogOf(stateDir: string, { sessionId, recordsBytes, eventsBytes }: State): string | undefined {
  for (const [name, storedBytes] of Object.entries({
    [recordsFile]: recordsBytes,
    [eventsFile]: eventsBytes,
  })) {
    const path = join(folderOf(stateDir, sessionId), name);
    const found = look(path);
    if (typeof found !== "string" && isCutShort(found, storedBytes)) return path;
  }
  return undefined;
}

/** Gives a test of whether the state folder is gone or emptied, even if a new one has taken its place since. */
export function watchStateDir(stateDir: string): () => boolean {
  const path = join(stateDir, "sessions");
  // While it is open, no other folder can get its inode.
  const held = fstatSync(openSync(path, "r"));
  return () => {
    const found = look(path);
    return found === "gone" || (found !== "unknown" && (found.ino !== held.ino || found.dev !== held.dev));
  };
}
