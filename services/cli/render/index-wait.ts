import type { IndexProgress } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { createProgressNotes } from "../terminal/progress.js";
import { indexProgress } from "./node.js";

/** For `historyPages`, when the whole list is waited for. */
export function noteWaitForIndex(): (progress: IndexProgress) => void {
  const noteProgress = createProgressNotes();
  return (progress) => noteProgress(`Waiting for the index: ${indexProgress(progress)}.`);
}
