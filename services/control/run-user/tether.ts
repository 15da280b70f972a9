// Programs that end with the service, even when SIGKILL gives it no chance to end them.
import { type ChildProcessWithoutNullStreams, type SpawnOptions, spawn } from "node:child_process";
import { limits } from "../../shared/base/limits.js";

/**
 * Runs a program beside a watcher, which reads a pipe that only the service holds and so learns when that closes.
 * SIGTERM comes first, as git then removes its locks. The watcher waits out the grace even if the program ends at once,
 * since a lock may be that of a child, as in `git worktree add`.
 * What the program leaves in its group at an ordinary end is told to go too.
 */
const script = `
(trap '' TERM; read -r _ <&3; kill -TERM 0; sleep ${limits.programGraceMs / 1000}; kill -KILL 0) >/dev/null 2>&1 &
"$@" 3<&-
status=$?
kill -KILL $!
wait $! 2>/dev/null
trap '' TERM
kill -TERM 0
exit $status`;

/** Starts a program in a process group of its own. Destroying its `stdio` ends the whole group. */
export function spawnTethered(argv: string[], options: SpawnOptions): ChildProcessWithoutNullStreams {
  return spawn("/bin/sh", ["-c", script, "sh", ...argv], {
    ...options,
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
}
