import type { MessageInitShape } from "@bufbuild/protobuf";
import { type Account, AuthKind } from "../../../gen/jaah/runtime/v1/account_pb.js";
import { Cause, ErrorClass, type Event, EventStatus } from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { ExitReport } from "../../../gen/jaah/runtime/v1/runtime_service_pb.js";
import type { AttemptStartedSchema } from "../../../gen/jaah/store/v1/records_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { type Fact, recordFact, serviceEvent } from "./facts.js";
import { dueAttempt, liveAttempt, phaseOf } from "./queries.js";
import type { KeyTrace, State } from "./state.js";

export type AttemptStart = Omit<MessageInitShape<typeof AttemptStartedSchema>, "attempt" | "$typeName">;

function isWaitingForAttempt(state: State): boolean {
  const phase = phaseOf(state);
  return phase !== "live" && phase !== "ended";
}

export function beginAttempt(state: State, start: AttemptStart): Fact[] {
  if (!isWaitingForAttempt(state))
    throw refusal("SESSION_LIVE", `session ${state.sessionId} waits for no attempt`);
  const attempt = dueAttempt(state);
  const started = recordFact({ case: "attemptStarted", value: { ...start, attempt } });
  const warnings = attempt === 1 ? worktreeWarnings(state) : [];
  return warnings.length > 0 ? [started, { is: "events", events: warnings }] : [started];
}

/** What is amiss with a new worktree is said before the agent works in it. */
function worktreeWarnings(state: State): Event[] {
  return (state.settings.worktree?.notes ?? []).map((message) => {
    const value = { class: ErrorClass.TRANSPORT, reason: "worktree_note", message };
    return serviceEvent(state, { status: EventStatus.FAILED, data: { case: "error", value } });
  });
}

/** An attempt that gets no host, so that it can end with a `session_end` like any other. */
export function skipAttempt(state: State, { cause, message }: { cause: Cause; message?: string }): Fact[] {
  if (!isWaitingForAttempt(state)) return [];
  return [
    recordFact({ case: "attemptStarted", value: { attempt: dueAttempt(state) } }),
    recordFact({ case: "exitReport", value: { cause, message } }),
  ];
}

/** The first report stands. */
export function reportExit(state: State, report: ExitReport | undefined): Fact[] {
  if (report === undefined || report.cause === Cause.UNSPECIFIED) {
    throw refusal("INVALID_REQUEST", "report.cause: is required");
  }
  if (liveAttempt(state)?.report) return [];
  return [recordFact({ case: "exitReport", value: report })];
}

export interface SpendKey {
  /** The attempt's account as it stands now. */
  account: Account | undefined;
  traces: KeyTrace[];
}

/** That the key is handed out is stored before it is, so no crash allows a second time. */
export function spendKey(state: State, { account, traces }: SpendKey): Fact[] {
  accountForKey(state, account);
  return traces.map((trace) => recordFact({ case: "keySpent", value: trace }));
}

/** The slug of the account whose key the live attempt may have. It throws the refusal if there is none. */
export function accountForKey(state: State, account: Account | undefined): string {
  const attempt = liveAttempt(state);
  const slug = attempt?.start.accountSlug;
  if (slug === undefined || account?.authKind === AuthKind.LOGIN) {
    throw refusal("KEY_NOT_NEEDED", `session ${state.sessionId} has no account with a key`);
  }
  if (attempt?.keySpent) {
    throw refusal(
      "KEY_SPENT",
      `the key of account ${slug} was already given to this attempt; resume the session`,
    );
  }
  // The launch was checked for this, but the account may have been added or replaced since.
  const { provider, baseProfile } = state.settings;
  if (account?.provider && account.provider !== provider && account.provider !== baseProfile) {
    throw refusal(
      "KEY_UNAVAILABLE",
      `${slug} is an account for ${account.provider}, so its key goes to no other agent`,
    );
  }
  return slug;
}
