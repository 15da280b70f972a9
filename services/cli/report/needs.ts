import { CauseSchema } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { RequestOrigin, type StoredRequest } from "../../../gen/jaah/runtime/v1/request_pb.js";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { shortCommit } from "../../shared/git/output.js";
import { type NeedKind, needKindOf, needKinds } from "../../shared/wording/needs.js";
import { canCheckAgain } from "../landing/readiness.js";
import { answerLine } from "../questions/request-lines.js";
import { waitingWords } from "../questions/waiting-lines.js";
import { resumeAfterFailure } from "../render/next-step.js";
import { notRebasedWords } from "../render/result.js";
import { nameOf } from "../render/words.js";
import { jaah } from "../terminal/own-name.js";

export { type NeedKind, needKinds } from "../../shared/wording/needs.js";

/** Something that waits for a person. */
export interface Need {
  kind: NeedKind;
  sessionId: string;
  /** Untrusted. */
  reason: string;
  commands: string[];
  request?: StoredRequest;
}

/** Gives the id by which commands can name a session. */
export type NameOf = (sessionId: string) => string;

export function needsOf(sessions: Session[], requests: StoredRequest[], shortIdOf: NameOf): Need[] {
  const needs = [
    ...requests.map((request) => requestNeed(request, shortIdOf(request.sessionId))),
    ...sessions.flatMap((session) => sessionNeed(session, shortIdOf(session.sessionId)) ?? []),
  ];
  return needKinds.flatMap((kind) => needs.filter((need) => need.kind === kind));
}

function requestNeed(stored: StoredRequest, id: string): Need {
  const { sessionId, requestId, origin } = stored;
  const commands = [answerLine({ ...stored, requestId: id + requestId.slice(sessionId.length) })];
  const kind = origin === RequestOrigin.GATE ? "gate" : "question";
  return { kind, sessionId, reason: waitingWords(stored), commands, request: stored };
}

function sessionNeed(session: Session, id: string): Need | undefined {
  const { sessionId, cause, verified, missingOnto = "" } = session;
  const kind = needKindOf(session);
  if (kind === undefined) return undefined;
  const need = (reason: string, ...commands: string[]): Need => ({
    kind,
    sessionId,
    reason,
    commands: commands.map((command) => `${jaah()} ${command}`),
  });
  const review = session.stat?.files ? [`diff ${id}`] : [];

  switch (kind) {
    case "unreachable":
      return need(`its node ${session.node} is silent`, "nodes");
    case "failure": {
      if (session.damage !== undefined) return need(session.damage, `show ${id}`);
      const resume = resumeAfterFailure(session, id);
      return need(
        session.message || nameOf(CauseSchema, cause),
        `events ${id}`,
        ...review,
        ...(resume ? [resume] : []),
      );
    }
    case "unsaved": {
      const reason =
        "its result lacks some of its work, or holds a secret; `show` says which. " +
        "Mend that in its worktree, or land it as it is with --force";
      return need(reason, `show ${id}`);
    }
    case "unapproved":
      return need("its result is not the one that was approved", `diff ${id}`);
    case "unrebased":
      return need(
        notRebasedWords(missingOnto),
        `events ${id}`,
        `resume ${id} --onto ${shortCommit(missingOnto)}`,
      );
    case "unverified": {
      if (verified === undefined) return need("no checks ran", ...review, `land ${id}`);
      const reason = "its checks have not passed on the work as it stands";
      if (!canCheckAgain(session)) return need(reason, `events ${id}`, ...review);
      return need(`${reason}; a resume runs them again`, `events ${id}`, ...review, `resume ${id}`);
    }
    case "ready":
      return need("its checks passed", ...review, `land ${id}`);
  }
}

export interface LandAll {
  /** Which runs it lands. Untrusted. */
  label: string;
  command: string;
}

/** One command for each batch with several ready runs. Only a batch's runs are likely to be of one repository. */
export function landAllCommands(needs: Need[], sessions: Session[], shortIdOf: NameOf): LandAll[] {
  const readyIds = new Set(needs.filter(({ kind }) => kind === "ready").map(({ sessionId }) => sessionId));
  const batches = new Map<string, string[]>();
  for (const { sessionId, batchId } of sessions) {
    if (batchId === undefined || !readyIds.has(sessionId)) continue;
    batches.set(batchId, [...(batches.get(batchId) ?? []), shortIdOf(sessionId)]);
  }
  return [...batches]
    .filter(([, ids]) => ids.length > 1)
    .map(([batchId, ids]) => ({
      label: ids.length === readyIds.size ? "All of them" : `All of batch ${batchId}`,
      command: `${jaah()} land ${ids.join(" ")}`,
    }));
}
