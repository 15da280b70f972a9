// Whether a failed write is one session's fault or the whole node's. Its errno cannot tell, so the store is tried.
import { join } from "node:path";
import { errnoOf } from "../../shared/base/errors.js";
import { type Disk, withFile } from "../../shared/state/disk.js";

/** `node` and `session` may pass, so the call is tried again. Only `node` keeps other launches away. */
export type WriteFault = "node" | "session" | "lasting";

const noRoomErrnos: ReadonlySet<unknown> = new Set(["ENOSPC", "EDQUOT"]);

/** These do not pass as a full disk does. */
const lastingErrnos: ReadonlySet<unknown> = new Set([
  "ENOENT",
  "ENOTDIR",
  "EISDIR",
  "ELOOP",
  "EACCES",
  "EPERM",
  "EFBIG",
  "EEXIST",
  "ENOTEMPTY",
]);

export async function writeFaultOf(
  failure: unknown,
  { isLaunch, takesWrites }: { isLaunch: boolean; takesWrites(): Promise<boolean> },
): Promise<WriteFault> {
  const errno = errnoOf(failure);
  const isLasting = lastingErrnos.has(errno);
  if (isLasting && !isLaunch) return "lasting";
  // A small trial may fit where no launch does.
  if (isLaunch && noRoomErrnos.has(errno)) return "node";
  if (!(await takesWrites())) return "node";
  return isLasting ? "lasting" : "session";
}

/** Writes a file in each folder that a new session needs. Its name is no session's id. */
export async function takesWrites({ disk, stateDir }: { disk: Disk; stateDir: string }): Promise<boolean> {
  for (const folder of ["sessions", "active"]) {
    const path = join(stateDir, folder, ".trial");
    try {
      await withFile(disk, path, "w", (file) => file.writeFile("trial\n").then(() => file.datasync()));
    } catch {
      return false;
    } finally {
      await disk.rm(path, { force: true }).catch(() => {});
    }
  }
  return true;
}
