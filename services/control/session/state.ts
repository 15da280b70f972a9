import { Map as ImmutableMap } from "immutable";
import type { IntentOutcome } from "../../../gen/jaah/runtime/v1/intent_pb.js";
import { Supervision } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { TaskState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import type { LandingKind } from "../../../gen/jaah/runtime/v1/worktree_pb.js";
import type { UsageSlice } from "../../../gen/jaah/store/v1/records_pb.js";
import type { Refusal } from "../../shared/sandbox/network-wording.js";
import type { Frozen } from "./frozen.js";
import type { Attempt, Ending } from "./state-attempt.js";
import type { Settings, StoredProcess } from "./state-settings.js";
import type { KeyTrace, OpenRequest, PendingIntent, ResolvedRequest } from "./state-stubs.js";
import type { Checks, SavedResult } from "./state-work.js";

export type {
  Attempt,
  Ending,
  KeyTrace,
  OpenRequest,
  PendingIntent,
  ResolvedRequest,
  Settings,
  StoredProcess,
};

// A state holds what is open, and a stub of what is resolved. Long texts stay in the logs: a field whose name
// ends in `offset` is the byte at which their line starts. A stamp (`…AtMs`) is shown, and no rule compares two.

/** What a session's two logs add up to. A change of this type needs a new `layout` in store/snapshot.ts. */
export type State = Frozen<{
  sessionId: string;
  /** Unset only before the first record. */
  createdAtMs?: number;
  updatedAtMs?: number;
  settings: Settings;
  /** The start of the first prompt. */
  title?: string;
  supervision: Supervision;
  /** Its place in the node's queue. */
  ticket: number;
  parkedUntilMs: number;

  lastSeq: number;
  eventsBytes: number;
  recordCount: number;
  recordsBytes: number;

  /** The latest attempt. */
  attempt?: Attempt;
  /** The latest attempt before that one in which the agent had a prompt, or 0. */
  lastPromptedAttempt: number;
  lastResume?: { attempt: number; recordOffset: number };
  resumes: ImmutableMap<string, { fingerprint: string; afterSeq: number }>;

  task: { state: TaskState; summary?: string; resultJson?: string };
  /** A steer has reached the agent since the task came to stand where it does. */
  steeredSinceTask: boolean;
  /** A turn of any origin has started since then. */
  promptedSinceTask: boolean;
  /** How often the task has come to the gate. */
  gates: number;
  /** The result commit that the latest gate shows, while that is open or its approval stands. */
  gateResult?: string;

  isSetUp: boolean;
  checks: Checks;
  saved?: SavedResult;
  /** Counts what may have changed the worktree since it was saved. */
  unsavedChanges: number;
  /** The commit that a resume last asked the agent to rebase onto. */
  onto?: string;
  landing?: { kind: LandingKind; result: string; target: string; commit: string };
  /** The working time that its hosts have reported. */
  workMs: number;

  intentCount: number;
  pendingIntents: PendingIntent[];
  /** The pending intents that a host has said it will send after the running turn. */
  queuedIntentIds: string[];
  finishedIntents: ImmutableMap<string, { fingerprint: string; outcome: IntentOutcome }>;
  /** The latest attempt for which a close has been carried out. */
  closedAttempt?: number;

  openRequests: OpenRequest[];
  resolvedRequests: ImmutableMap<string, ResolvedRequest>;
  /** Resolved requests whose answer has yet to be stored as an intent. */
  owedAnswers: ResolvedRequest[];
  /** The latest change of a request, or end of a turn. */
  waitingSince?: { storedAtMs: number };
  /** Counts the changes of the task, of requests and of the saved result. */
  revision: number;

  /** The destinations that a person has allowed for the session, as `allow_host` takes them. */
  allowedHosts?: string[];
  /** What its sandbox has refused since it was started or last resumed: the first few, and a count of the rest. */
  refusedHosts?: { first: Refusal[]; more: number };

  nativeSessionRef?: string;
  capabilities?: Record<"resume" | "steer" | "userInput" | "images" | "subagents" | "usage", boolean>;
  /** The model in force. */
  model?: string;
  /** The latest event that has the values of the agent's options. */
  optionsOffset?: number;
  /** The agent has had a prompt, so there is something to reopen. */
  begun: boolean;
  /** The latest `turn_start`, while the model has not begun on it. Only an error lets it outlast its attempt. */
  unansweredPromptOffset?: number;
  /** Some prompt has come to more than an error. */
  answered: boolean;
  /** Where the agent's last message starts, or 0. */
  finalMessageSeq: number;

  keyTraces: KeyTrace[];
  usage: UsageSlice[];
  /** Cost in a currency other than US dollars. */
  costAmount: number;
  /** What the attempts before the latest count against the budget of cost. */
  earlierCostUsd: number;
  /** How many retries it has had since it was started or last resumed. */
  retriesUsed: number;
  /** The account of each attempt that has met a usage limit since the agent last got anything done, or "". */
  limitStreak: string[];
}>;

export function emptyState(sessionId: string): State {
  return {
    sessionId,
    settings: {
      fingerprint: "",
      labels: {},
      cwd: "",
      additionalDirs: [],
      accounts: [],
      waitsOnLimit: false,
      gate: false,
      sandbox: false,
      hasIdleLimit: false,
      passEnv: [],
      setupCount: 0,
      verify: [],
      verifyTries: 0,
    },
    supervision: Supervision.TASK,
    ticket: 0,
    parkedUntilMs: 0,
    lastSeq: 0,
    eventsBytes: 0,
    recordCount: 0,
    recordsBytes: 0,
    lastPromptedAttempt: 0,
    resumes: ImmutableMap(),
    task: { state: TaskState.OPEN },
    steeredSinceTask: false,
    promptedSinceTask: false,
    gates: 0,
    isSetUp: false,
    checks: { round: 0, isRepeat: false, failures: 0 },
    unsavedChanges: 0,
    workMs: 0,
    intentCount: 0,
    pendingIntents: [],
    queuedIntentIds: [],
    finishedIntents: ImmutableMap(),
    openRequests: [],
    resolvedRequests: ImmutableMap(),
    owedAnswers: [],
    revision: 0,
    begun: false,
    answered: false,
    finalMessageSeq: 0,
    keyTraces: [],
    usage: [],
    costAmount: 0,
    earlierCostUsd: 0,
    retriesUsed: 0,
    limitStreak: [],
  };
}
