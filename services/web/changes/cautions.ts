// What speaks against landing a run, in the same words on every screen.
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { visibleLine } from "../../shared/base/visible-text.js";
import { endedMsOf } from "../../shared/listing/session-list.js";
import { needHeadings, needKindOf } from "../../shared/wording/needs.js";
import { saved } from "../state/saved.js";
import { useStore } from "../state/store.js";

/** By session. A conflict changes nothing, so the node has no record of it. */
const conflicts = saved<Record<string, { branch: string; endedMs: number } | undefined>>("conflicts", {});

/** Without a branch, it forgets the conflict. */
export function noteConflict(session: Session, branch: string | undefined): void {
  const conflict = branch === undefined ? undefined : { branch, endedMs: endedMsOf(session) };
  conflicts.set({ ...conflicts.get(), [session.sessionId]: conflict });
}

/** It holds until the run lands or is resumed. */
export function useConflict(session: Session): string | undefined {
  const conflict = useStore(conflicts)[session.sessionId];
  if (session.landing || conflict?.endedMs !== endedMsOf(session)) return undefined;
  return `Conflicts with ${visibleLine(conflict.branch)}`;
}

export function useCaution(session: Session): string | undefined {
  const need = needKindOf(session);
  const isCaution = need !== undefined && need !== "ready" && need !== "failure";
  return useConflict(session) ?? (isCaution ? needHeadings[need] : undefined);
}
