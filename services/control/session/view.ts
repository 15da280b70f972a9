import { create, fromJsonString } from "@bufbuild/protobuf";
import { durationFromMs, type Timestamp, timestampFromMs, ValueSchema } from "@bufbuild/protobuf/wkt";
import { Outcome, type Worktree, WorktreeSchema } from "../../../gen/jaah/runtime/v1/event_pb.js";
import {
  type Session,
  SessionSchema,
  SessionState,
  type Task,
  TaskSchema,
  TaskState,
} from "../../../gen/jaah/runtime/v1/session_pb.js";
import { type ChangeStat, ChangeStatSchema } from "../../../gen/jaah/runtime/v1/worktree_pb.js";
import { approvedResultOf, isPastApproval } from "./approval.js";
import { verifiedOf } from "./checks.js";
import { attemptCount, isHeld, liveAttempt, phaseOf } from "./queries.js";
import type { State } from "./state.js";
import { totalOf } from "./usage-totals.js";

export function shownStateOf(state: State): SessionState {
  const phase = phaseOf(state);
  const attempt = liveAttempt(state);
  if (phase === "parked") return SessionState.PARKED;
  if (phase === "released") return SessionState.WAITING;
  if (phase === "ended") return SessionState.ENDED;
  if (attempt === undefined) return SessionState.QUEUED;
  // A set-up command may wait for leave to connect.
  if (!attempt.ready && !state.openRequests.some(isHeld)) return SessionState.STARTING;
  if (state.openRequests.length > 0) return SessionState.WAITING;
  const isChecking = state.checks.stage === "due";
  return attempt.turn?.state === "open" || isChecking ? SessionState.RUNNING : SessionState.IDLE;
}

/** A session as lists give it, without the long parts that GetSession adds. With `damage`, as far as it is sound. */
export function sessionOf(state: State, damage?: string): Session {
  const { settings, attempt } = state;
  const shown = shownStateOf(state);
  const end = shown === SessionState.ENDED ? attempt?.end : undefined;
  const parked = shown === SessionState.PARKED;
  const session = create(SessionSchema, {
    sessionId: state.sessionId,
    state: shown,
    attempt: attemptCount(state),
    taskId: settings.taskId,
    provider: settings.provider,
    labels: settings.labels,
    supervision: state.supervision,
    cwd: settings.cwd,
    title: state.title,
    createdAt: stamp(state.createdAtMs),
    updatedAt: stamp(state.updatedAtMs ?? state.createdAtMs),
    endedAt: stamp(end?.atMs),
    hostPid: liveAttempt(state)?.start.host?.pid,
    nativeSessionRef: state.nativeSessionRef,
    accountSlug: attempt?.start.accountSlug,
    outcome: end?.outcome,
    cause: end?.cause,
    message: parked || phaseOf(state) === "released" ? attempt?.end?.message : end?.message,
    lastSeq: BigInt(state.lastSeq),
    usage: totalOf(state.usage),
    task: { state: state.task.state },
    openRequestIds: state.openRequests.map(({ requestId }) => requestId),
    capabilities: state.capabilities,
    model: state.model,
    verified: verifiedOf(state),
    startedBy: settings.startedBy,
    stat: changeStatOf(state),
    hasUnsavedWork: (state.saved?.unsaved.length ?? 0) > 0,
    approvedResult: approvedResultOf(state),
    hasUnapprovedWork: isPastApproval(state, state.saved?.result),
    missingOnto: end && state.saved?.result && state.saved.base !== state.onto ? state.onto : undefined,
    hasResult: state.task.state === TaskState.COMPLETED && state.task.resultJson !== undefined,
    landing: state.landing?.result === state.saved?.result ? state.landing : undefined,
    workTime: state.workMs > 0 ? durationFromMs(state.workMs) : undefined,
    sandbox: settings.sandbox,
    launcher: settings.launcher,
    container: settings.container,
    batchId: settings.batch?.id,
    resumesAt: parked ? stamp(state.parkedUntilMs) : undefined,
  });
  return damage === undefined ? session : asDamaged(session, damage);
}

/** The task in full. */
export function taskOf({ task: { state, summary, resultJson } }: State): Task {
  const result = resultJson === undefined ? undefined : fromJsonString(ValueSchema, resultJson);
  return create(TaskSchema, { state, summary, result });
}

export function changeStatOf({ saved }: State): ChangeStat | undefined {
  if (saved?.stat === undefined) return undefined;
  const { files, insertions, deletions } = saved.stat;
  return create(ChangeStatSchema, { files, insertions: BigInt(insertions), deletions: BigInt(deletions) });
}

/** The worktree as it was last saved, or else as it was made. It lacks `changed_paths`. */
export function worktreeOf(state: State): Worktree | undefined {
  const { settings, saved } = state;
  if (settings.worktree === undefined) return undefined;
  const { path, branch, base, notes } = settings.worktree;
  return create(WorktreeSchema, {
    path,
    branch,
    ...saved,
    base: saved?.base ?? base,
    stat: changeStatOf(state),
    unsaved: [...(saved?.unsaved ?? [])],
    notes: [...notes],
  });
}

function stamp(ms: number | undefined): Timestamp | undefined {
  return ms === undefined ? undefined : timestampFromMs(ms);
}

function asDamaged(session: Session, damage: string): Session {
  return {
    ...session,
    state: SessionState.ENDED,
    outcome: Outcome.FAILED,
    hostPid: undefined,
    openRequestIds: [],
    damage,
    message: damage,
  };
}
