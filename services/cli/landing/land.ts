// Landing, from a session to its record. It knows no terminal: the outcome is data, and a failure is an error.

import { create } from "@bufbuild/protobuf";
import { type Session, SessionSchema, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { messageOf, reasonOf } from "../../shared/base/errors.js";
import type { OperatorClient } from "../../shared/client/connection.js";
import { fetchResult } from "./bundles.js";
import { branchToLandOn, mergeResult } from "./merge.js";
import { ownWords } from "./message.js";
import type { LandingOutcome, Work } from "./outcome.js";
import { openPullRequest } from "./pull-request.js";
import { branchOf, type PushOptions, pushResult, type Remote, remoteToPushTo } from "./push.js";
import { type Consent, doubtsAbout, workToLand } from "./readiness.js";
import { type Repository, whileLocked } from "./repository.js";

export interface LandOptions extends Consent, Pick<PushOptions, "onRemote"> {
  squash?: boolean;
  /** In place of the task's summary. */
  message?: string;
  /** The branch that the user was told of. A merge into any other is refused. */
  plannedBranch?: string;
  /** Push to this remote in place of merging. */
  remote?: Remote;
  /** With a remote: also open a pull request. */
  pullRequest?: boolean;
  /** Called just before the branch and the files start to change. */
  onPointOfNoReturn?(): void;
}

/** Every step may be repeated, so the same call finishes one that was cut off. */
export async function landSession(
  client: OperatorClient,
  opened: Repository,
  sessionId: string,
  options: LandOptions,
): Promise<LandingOutcome> {
  const { remote, message } = options;
  const session = await presentSession(client, sessionId);
  const work = { ...workToLand(session, options), ...(message ? ownWords(message) : {}) };
  // Live runs can write to the config, so it is read again after each step that may take long.
  const repository = await opened.reopen();
  const { git } = repository;
  if (remote === undefined) await refuseOwnWorktree(repository, session);
  await fetchResult(client, git, work);
  const history = (): Promise<string[]> => resultsOf(client, sessionId);
  const outcome = remote
    ? await publish(await repository.reopen(), work, { ...options, remote, history })
    : await whileLocked(repository, async (lock) => {
        const present = await repository.reopen();
        await refuseOtherBranch(present, options.plannedBranch);
        return mergeResult(present, work, { ...options, lock, history });
      });
  if (outcome.status === "conflict" || outcome.status === "empty") return outcome;
  if (outcome.status === "landed")
    outcome.notes.push(...doubtsAbout(session).map((doubt) => `Forced: ${doubt}.`));
  else if (message) outcome.notes.push("No commit was made, so none has your message.");

  const { landing } = outcome;
  try {
    await client.recordLanding({ sessionId, landing });
  } catch (error) {
    const isOvertaken = reasonOf(error) === "SESSION_LIVE" || reasonOf(error) === "RESULT_CHANGED";
    const next = isOvertaken ? "It has been resumed meanwhile." : "The same command records it.";
    outcome.unrecorded = `the node has not recorded the landing: ${messageOf(error)}. ${next}`;
  }
  return outcome;
}

/** A diff makes the node save the worktree anew, which a person may have edited since the run ended. */
async function presentSession(client: OperatorClient, sessionId: string): Promise<Session> {
  const read = async (): Promise<Session> =>
    (await client.getSession({ sessionId })).session ?? create(SessionSchema);
  const session = await read();
  if (session.state !== SessionState.ENDED || session.worktree === undefined) return session;
  let present: Session["worktree"];
  for await (const { worktree } of client.getDiff({ sessionId, statOnly: true })) present ??= worktree;
  if (present?.result === session.worktree.result) return { ...session, worktree: present };
  return { ...(await read()), worktree: present };
}

/** Work that is landed there would count as safe, and go with the session. */
async function refuseOwnWorktree(repository: Repository, session: Session): Promise<void> {
  const { branch } = await branchToLandOn(repository);
  if (branch !== branchOf(session) && repository.git.cwd !== session.worktree?.path) return;
  throw new Error(
    `${branch} is the session's own branch; run this in your repository, on the branch to land on`,
  );
}

async function refuseOtherBranch(repository: Repository, planned: string | undefined): Promise<void> {
  if (planned === undefined) return;
  const { branch } = await branchToLandOn(repository);
  if (branch !== planned)
    throw new Error(`nothing has landed: the repository is now on ${branch}, and no longer on ${planned}`);
}

async function publish(
  repository: Repository,
  work: Work,
  { remote: chosen, squash, pullRequest, history, onRemote }: LandOptions & PushOptions,
): Promise<LandingOutcome> {
  const remote = await remoteToPushTo(repository, chosen.name);
  const pushed = await pushResult(repository, work, { remote, squash, history, onRemote });
  if (!pullRequest || pushed.status === "empty") return pushed;
  const { url, isNew } = await openPullRequest(repository, work, remote);
  return { ...pushed, status: isNew ? "landed" : pushed.status, landing: { ...pushed.landing, target: url } };
}

async function resultsOf(client: OperatorClient, sessionId: string): Promise<string[]> {
  const results: string[] = [];
  for await (const { events } of client.watchEvents({ sessionId })) {
    for (const { data } of events) {
      if (data.case === "sessionEnd" && data.value.worktree?.result) results.push(data.value.worktree.result);
    }
  }
  return results;
}
