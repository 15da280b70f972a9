import { toJsonString } from "@bufbuild/protobuf";
import { ValueSchema } from "@bufbuild/protobuf/wkt";
import type { ExitReport } from "../../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { type Task, TaskState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import type {
  AttemptStarted,
  Created,
  KeySpent,
  Resumed,
  SessionRecord,
} from "../../../gen/jaah/store/v1/records_pb.js";
import { limits } from "../../shared/base/limits.js";
import { titleOf } from "../../shared/listing/session-list.js";
import { withIntent, withOutcome } from "./apply-intents.js";
import { withCheckReport, withoutRound, withRoundDue, withSaved, withUnsavedChange } from "./apply-work.js";
import { budgetCostOf } from "./budget.js";
import type { Span } from "./facts.js";
import { storedGuest } from "./fence.js";
import { resumeFingerprint } from "./fingerprints.js";
import { attemptCount, isHeld, wasReleased } from "./queries.js";
import { usedResourcesOf } from "./remains.js";
import { settingsAfter, settingsOf, storedProcess } from "./settings.js";
import type { Attempt, State } from "./state.js";
import { msOf, shortened } from "./stored-values.js";

export function applyRecord(state: State, record: SessionRecord, { offset, bytes }: Span): State {
  const isFirst = state.recordCount === 0;
  if (isFirst !== (record.fact.case === "created")) throw new Error("a session is created once, and first");
  const counted = { ...state, recordCount: state.recordCount + 1, recordsBytes: offset + bytes };
  return withRecord(counted, record, offset);
}

function withRecord(state: State, { ts, fact }: SessionRecord, recordOffset: number): State {
  switch (fact.case) {
    case "created":
      return withCreated(state, fact.value, msOf(ts));
    case "attemptStarted":
      return withNewAttempt(state, fact.value, msOf(ts));
    case "intent": {
      const { intent, attempt } = fact.value;
      return intent ? withIntent(state, intent, { attempt, storedAtMs: msOf(ts), recordOffset }) : state;
    }
    case "intentAck":
      return withOutcome(state, fact.value.intentId, fact.value.outcome);
    case "task":
      return withTask(state, fact.value);
    case "keySpent":
      return withAttempt(withKeyTrace(state, fact.value), { keySpent: true });
    case "fenced":
      return withAttempt(state, { fence: fact.value.secretSha256 });
    case "closing":
      return withAttempt(state, { closing: fact.value.cause });
    case "exitReport":
      return withReport(state, fact.value);
    case "judged": {
      const { outcome, cause, message } = fact.value;
      return withAttempt(state, { judged: { outcome, cause, message } });
    }
    case "resumed":
      return withResume(state, fact.value, recordOffset);
    case "parked":
      return { ...state, parkedUntilMs: msOf(fact.value.until) };
    case "checksDue":
      return withRoundDue(state);
    case "checked":
      return withCheckReport(state, fact.value);
    case "resultSaved":
      return withSaved(state, fact.value);
    case "releasing":
      return withRelease(state);
    case "landed": {
      const { kind, result, target, commit } = fact.value;
      return { ...state, landing: { kind, result, target: shortened(target), commit: shortened(commit) } };
    }
    case undefined:
      throw new Error("the record says nothing that this release knows");
  }
}

function withAttempt(state: State, change: Partial<Attempt>): State {
  if (state.attempt === undefined) throw new Error("no attempt has started");
  return { ...state, attempt: { ...state.attempt, ...change } };
}

function withCreated(state: State, created: Created, createdAtMs: number): State {
  if (created.launch?.sessionId !== state.sessionId) throw new Error("the record is of another session");
  return {
    ...state,
    createdAtMs,
    settings: settingsOf(created),
    title: titleOf(created.launch.prompt) || undefined,
    supervision: created.launch.supervision,
    ticket: Number(created.ticket),
  };
}

function withNewAttempt(state: State, started: AttemptStarted, storedAtMs: number): State {
  if (started.attempt !== attemptCount(state) + 1) throw new Error("attempts count from 1, with no gap");
  const start = {
    number: started.attempt,
    storedAtMs,
    host: started.host && storedProcess(started.host),
    accountSlug: started.accountSlug,
    marker: Number(started.marker),
    spoolKey: Buffer.from(started.spoolKey).toString("hex"),
    cgroup: started.cgroup,
    stateDir: started.stateDir,
    guest: started.guest && storedGuest(started.guest),
  };
  const followsRelease = wasReleased(state) || state.attempt?.followsRelease;
  return {
    ...state,
    attempt: { start, keySpent: false, ready: false, undelivered: [], followsRelease },
    earlierCostUsd: budgetCostOf(state),
    lastPromptedAttempt: state.attempt?.turn ? attemptCount(state) : state.lastPromptedAttempt,
  };
}

function withTask(state: State, task: Task): State {
  const resultJson = task.result && toJsonString(ValueSchema, task.result);
  const reachesGate = task.state === TaskState.AWAITING_APPROVAL;
  const moved = {
    ...state,
    attempt: state.attempt && { ...state.attempt, worked: true },
    task: { state: task.state, summary: task.summary, resultJson },
    steeredSinceTask: false,
    promptedSinceTask: false,
    revision: state.revision + 1,
    gates: state.gates + (reachesGate ? 1 : 0),
    gateResult: task.state === TaskState.COMPLETED ? state.gateResult : undefined,
  };
  if (task.state === TaskState.CHECKING) return withoutRound(moved);
  // A task that comes from its checks has just been saved.
  return reachesGate && state.checks.stage !== "passed" ? withUnsavedChange(moved) : moved;
}

function withRelease(state: State): State {
  const openRequests = state.openRequests.map((request) =>
    isHeld(request) ? { ...request, isDetached: true } : request,
  );
  return withAttempt({ ...state, openRequests, revision: state.revision + 1 }, { isReleasing: true });
}

function withKeyTrace(state: State, { length, checksum, sha256 }: KeySpent): State {
  if (state.keyTraces.some((known) => known.sha256 === sha256)) return state;
  return { ...state, keyTraces: [...state.keyTraces, { length, checksum, sha256 }] };
}

function withReport(state: State, { acks, message, stderrTail, ...given }: ExitReport): State {
  const report = {
    cause: given.cause,
    message: message && shortened(message),
    notes: given.notes.slice(0, limits.endNotes).map(shortened),
    exitCode: given.exitCode,
    signal: given.signal,
    stderrTail: stderrTail && shortened(stderrTail),
    skippedUpdates: given.skippedUpdates,
    resources: given.resources && usedResourcesOf(given.resources),
    hasSurvivors: given.hasSurvivors || undefined,
  };
  let next = withAttempt({ ...state, workMs: state.workMs + Number(given.workMs) }, { report });
  for (const { intentId, outcome } of acks) next = withOutcome(next, intentId, outcome);
  return next;
}

function withResume(state: State, resumed: Resumed, recordOffset: number): State {
  const stub = { fingerprint: resumeFingerprint(resumed), afterSeq: Number(resumed.afterSeq) };
  const atGate = state.task.state === TaskState.AWAITING_APPROVAL;
  return {
    ...state,
    lastResume: { attempt: resumed.attempt, recordOffset },
    resumes: resumed.resumeId ? state.resumes.set(resumed.resumeId, stub) : state.resumes,
    settings: settingsAfter(state.settings, resumed),
    retriesUsed: 0,
    // What the agent said before an operator's resume is no answer to that resume.
    finalMessageSeq: 0,
    supervision: resumed.supervision || state.supervision,
    ticket: Number(resumed.ticket),
    task: atGate ? state.task : { state: TaskState.OPEN },
    gateResult: atGate ? state.gateResult : undefined,
    checks: { ...state.checks, failures: 0 },
    isSetUp: state.isSetUp && !resumed.hasNewWorktree,
    onto: resumed.onto ?? state.onto,
  };
}
