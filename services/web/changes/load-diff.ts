import type { Worktree } from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { FileStat } from "../../../gen/jaah/runtime/v1/result_pb.js";
import { limits } from "../../shared/base/limits.js";
import { noDeadline, operator } from "../api/clients.js";
import { type FilePatch, splitPatch } from "../diff/hunks.js";

export interface ChangedFile {
  stat: FileStat;
  /** Unset for a file past the limit. */
  patch?: FilePatch;
}

/** One result of a run. Approving and landing name its commit, so they are of what is on the screen. */
export interface RunDiff {
  worktree?: Worktree;
  files: ChangedFile[];
  isRedacted: boolean;
  isCut: boolean;
}

export async function loadDiff(sessionId: string, signal: AbortSignal): Promise<RunDiff> {
  const call = new AbortController();
  const decoder = new TextDecoder();
  const diff: RunDiff = { files: [], isRedacted: false, isCut: false };
  let patch = "";
  let bytes = 0;
  for await (const message of operator.getDiff(
    { sessionId },
    { ...noDeadline, signal: AbortSignal.any([signal, call.signal]) },
  )) {
    diff.worktree ??= message.worktree;
    diff.isRedacted ||= message.redacted;
    for (const stat of message.files) diff.files.push({ stat });
    patch += decoder.decode(message.patch, { stream: true });
    bytes += message.patch.length;
    diff.isCut = bytes > limits.consolePatchBytes;
    if (diff.isCut) break;
  }
  call.abort();
  // Git lists the files and their patches in one order.
  const patches = splitPatch(diff.isCut ? patch.slice(0, patch.lastIndexOf("\ndiff --git ") + 1) : patch);
  if (!diff.isCut && patches.length !== diff.files.length)
    throw new Error(`the patch does not match its list of files; read it with jaah diff ${sessionId}`);
  for (const [at, file] of diff.files.entries()) {
    file.patch = patches[at];
    // Names that are not UTF-8 would read alike, and share their comments.
    if (file.stat.path.includes("\ufffd")) file.stat.path = file.patch?.escapedPath ?? file.stat.path;
  }
  return diff;
}
