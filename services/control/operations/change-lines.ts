// What the log says of each verb that changes something. A line takes ids, flags and names of enum values from a
// request, and never its text: that holds keys, prompts and answers.
import type { DescMethod, MessageShape } from "@bufbuild/protobuf";
import { IntentOutcome, IntentType } from "../../../gen/jaah/runtime/v1/intent_pb.js";
import type { OperatorService } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { Decision, DecisionSchema } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { LandingKindSchema } from "../../../gen/jaah/runtime/v1/worktree_pb.js";
import { idForm, sessionOfRequest } from "../../shared/base/ids.js";
import { at, stringAt } from "../../shared/base/json.js";
import { enumName } from "../../shared/base/plain/enums.js";

type Methods = typeof OperatorService.method;
export type Verb = keyof Methods;
export type RequestOf<V extends Verb> = MessageShape<Methods[V]["input"]>;

export interface ChangeLine {
  /** What was done, if the call succeeded. */
  done: string;
  /** The call succeeded, and yet did not do what was asked. */
  declined?: string;
  [field: string]: string | boolean | null | undefined;
}

/** `response` is undefined after a failure. A request that only asks what would happen has no line. */
type Describe<V extends Verb> = (request: RequestOf<V>, response: unknown) => ChangeLine | undefined;

/** A verb counts as a change unless its name says that it reads, so a new one is logged from its first day. */
export function isChange({ name }: Pick<DescMethod, "name">): boolean {
  return !/^(Get|List|Read|Search|Watch)[A-Z]/.test(name);
}

/** That of a request starts with its session's. */
const idPattern = new RegExp(`^${idForm}(\\.${idForm}){0,3}$`);

/** A refused request may have any text in the place of an id. */
const id = (text = ""): string | undefined => (idPattern.test(text) ? text : undefined);

const intentsDone: Partial<Record<IntentType, string>> = {
  [IntentType.STEER]: "steered",
  [IntentType.INTERRUPT]: "interrupted",
  [IntentType.CLOSE]: "closed",
  [IntentType.SET_OPTION]: "set an option",
};

const pruning = ({ dryRun }: { dryRun: boolean }): ChangeLine | undefined =>
  dryRun ? undefined : { done: "ran a pruning" };

export const changeLines: { [V in Verb]?: Describe<V> } = {
  startSession: ({ launch, validateOnly }, response) =>
    validateOnly
      ? undefined
      : { done: at(response, "created") ? "started" : "repeated a start", session_id: id(launch?.sessionId) },
  resumeSession: ({ sessionId }) => ({ done: "resumed", session_id: id(sessionId) }),
  sendIntent: ({ sessionId, intent }, response) => ({
    done: intentsDone[intent?.type ?? IntentType.UNSPECIFIED] ?? "sent an intent",
    declined: at(response, "outcome") === IntentOutcome.EXPIRED ? "EXPIRED" : undefined,
    session_id: id(sessionId),
    intent_id: id(stringAt(response, "intentId") ?? intent?.id),
  }),
  answerRequest: ({ requestId, decision }) => ({
    done: "answered",
    session_id: id(sessionOfRequest(requestId)),
    request_id: id(requestId),
    decision: enumName(DecisionSchema, decision || Decision.ACCEPT),
  }),
  settleTask: ({ sessionId }) => ({ done: "settled a task", session_id: id(sessionId) }),
  // A slug that was refused may be a key in the wrong place.
  putAccount: ({ account }, response) => ({
    done: "stored an account",
    account: response ? account?.slug : undefined,
  }),
  deleteAccount: ({ slug }, response) => ({
    done: "removed an account",
    account: response ? slug : undefined,
  }),
  pruneSessions: pruning,
  streamPruneSessions: pruning,
  recordLanding: ({ sessionId, landing }) => ({
    done: "landed",
    session_id: id(sessionId),
    kind: enumName(LandingKindSchema, landing?.kind ?? 0),
  }),
  removeSession({ sessionId, dryRun, force, worktreeOnly }, response) {
    if (dryRun) return undefined;
    return {
      done: worktreeOnly ? "removed a worktree" : "removed",
      declined: at(response, "removed") ? undefined : "KEPT",
      session_id: id(sessionId),
      force,
    };
  },
};
