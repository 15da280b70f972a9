import type { Worktree } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { Outcome } from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import type { ChangeStat } from "../../../gen/jaah/runtime/v1/worktree_pb.js";
import { visibleLine } from "../../shared/base/terminal-text.js";
import { shortCommit } from "../../shared/git/output.js";
import { landingLine } from "../../shared/wording/standing.js";
import { jaah } from "../terminal/own-name.js";
import { counted, dotted, figure } from "./words.js";

export function changedLines({ insertions, deletions }: ChangeStat): string {
  return `+${figure(insertions)} -${figure(deletions)}`;
}

/** What a session has changed, and where that is. Undefined if git could not say. */
export function changesLine(worktree: Worktree): string | undefined {
  const { changedPaths, stat, head, result } = worktree;
  if (head === undefined && result === undefined) return undefined;
  // The list of paths is cut at a limit, and the stat is not.
  const count = Math.max(changedPaths.length, stat?.files ?? 0);
  const changes = `${counted(count, "changed path")}${whereabouts(worktree, count)}`;
  return dotted(changes, stat && count > 0 && changedLines(stat));
}

/** A branch is named only if it is known to hold all of the work. */
function whereabouts({ branch, result, uncommitted, unsaved }: Worktree, count: number): string {
  if (unsaved.length > 0 || (result === undefined && count > 0)) return " in the worktree";
  if (branch !== "" && !uncommitted) return ` on ${visibleLine(branch)}`;
  if (result === undefined) return "";
  return `, ${uncommitted ? "not all committed" : "on no branch"}, saved as ${shortCommit(result)}`;
}

export function notRebasedWords(onto: string): string {
  return `its result does not contain ${shortCommit(onto)}, onto which the agent was asked to rebase`;
}

/** What has become of an ended session's result, or the commands that take it further. */
export function resultStepLines(session: Session): string[] {
  const { sessionId, worktree, landing, outcome, verified, hasUnapprovedWork, missingOnto } = session;
  if (landing) return [landingLine(landing)];
  if (worktree?.result === undefined || !worktree.stat?.files) return [];
  const isInDoubt = verified === false || hasUnapprovedWork || worktree.unsaved.length > 0;
  const canLand = outcome === Outcome.SETTLED && !isInDoubt && missingOnto === undefined;
  return [
    `Review it with: ${jaah()} diff ${sessionId}`,
    ...(canLand ? [`Land it with: ${jaah()} land ${sessionId}`] : []),
    ...(missingOnto
      ? [`Ask for the rebase again with: ${jaah()} resume ${sessionId} --onto ${shortCommit(missingOnto)}`]
      : []),
  ];
}
