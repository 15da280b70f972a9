import { ConnectError } from "@connectrpc/connect";
import type { Cause } from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { IntentAck } from "../../../gen/jaah/runtime/v1/intent_pb.js";
import type { RuntimeRequest } from "../../../gen/jaah/runtime/v1/request_pb.js";
import type { CheckReport, ExitReport } from "../../../gen/jaah/runtime/v1/runtime_service_pb.js";
import type { Created } from "../../../gen/jaah/store/v1/records_pb.js";
import {
  type AttemptStart,
  beginAttempt,
  reportExit,
  type SpendKey,
  skipAttempt,
  spendKey,
} from "./attempts.js";
import { appendBatch, type Batch } from "./batches.js";
import { reportChecks } from "./checks.js";
import { type EndAttempt, endAttempt } from "./ending.js";
import { type Fact, recordFact } from "./facts.js";
import { raiseFence } from "./fence.js";
import { followUp } from "./follow-up.js";
import { ackIntent, expireIntents, type StoreIntent, storeIntent } from "./intents.js";
import { type RepeatLaunch, type Resume, repeatLaunch, resume } from "./launch.js";
import { release } from "./release.js";
import {
  type AnswerRequest,
  answerRequest,
  openRequest,
  timeOutRequest,
  withdrawRequest,
} from "./requests.js";
import { type RecordLanding, type RecordResult, recordLanding, recordResult } from "./saved-result.js";
import { type HostView, settleTurn } from "./settle.js";
import type { State } from "./state.js";
import { type CompleteTask, completeTask, failTask, type OverruleTask, overruleTask } from "./tasks.js";

/** All that can be asked of a session. A command carries what its rule must know of the world. */
export type Command =
  // From operators
  | { is: "create"; created: Created }
  | ({ is: "repeatLaunch" } & RepeatLaunch)
  | ({ is: "resume" } & Resume)
  | ({ is: "storeIntent" } & StoreIntent)
  | ({ is: "answerRequest" } & AnswerRequest)
  | ({ is: "overruleTask" } & OverruleTask)
  | ({ is: "recordLanding" } & RecordLanding)
  // From hosts and agents
  | { is: "raiseFence"; secretSha256: string }
  | { is: "appendBatch"; batch: Batch }
  | { is: "ackIntent"; ack: IntentAck | undefined }
  | { is: "openRequest"; request: RuntimeRequest }
  | { is: "withdrawRequest"; requestId: string }
  | ({ is: "spendKey" } & SpendKey)
  | ({ is: "completeTask" } & CompleteTask)
  | { is: "reportChecks"; report: CheckReport }
  | { is: "failTask"; reason: string }
  | { is: "settleTurn"; host: HostView }
  | { is: "reportExit"; report: ExitReport | undefined }
  // From the supervisor
  | { is: "followUp" }
  | ({ is: "recordResult" } & RecordResult)
  | { is: "release"; waitingSince: State["waitingSince"] }
  | { is: "beginAttempt"; start: AttemptStart }
  | { is: "skipAttempt"; cause: Cause; message?: string }
  | { is: "timeOutRequest"; requestId: string }
  | { is: "expireIntents"; intentIds: string[] }
  | ({ is: "endAttempt" } & EndAttempt);

/** The facts are stored in their order, and a crash may cut the list short anywhere. None means a repeat. */
export type Decided = { facts: Fact[] } | { refusal: ConnectError };

export function decide(state: State, command: Command): Decided {
  try {
    return { facts: factsFor(state, command) };
  } catch (error) {
    // A rule refuses by throwing the API's error. Anything else is a bug.
    if (error instanceof ConnectError) return { refusal: error };
    throw error;
  }
}

function factsFor(state: State, command: Command): Fact[] {
  switch (command.is) {
    case "create":
      return [recordFact({ case: "created", value: command.created })];
    case "repeatLaunch":
      return repeatLaunch(state, command);
    case "resume":
      return resume(state, command);
    case "storeIntent":
      return storeIntent(state, command);
    case "answerRequest":
      return answerRequest(state, command);
    case "overruleTask":
      return overruleTask(state, command);
    case "raiseFence":
      return raiseFence(state, command.secretSha256);
    case "appendBatch":
      return appendBatch(state, command.batch);
    case "ackIntent":
      return ackIntent(state, command.ack);
    case "openRequest":
      return openRequest(state, command.request);
    case "withdrawRequest":
      return withdrawRequest(state, command.requestId);
    case "spendKey":
      return spendKey(state, command);
    case "completeTask":
      return completeTask(state, command);
    case "reportChecks":
      return reportChecks(state, command.report);
    case "recordLanding":
      return recordLanding(state, command);
    case "recordResult":
      return recordResult(state, command);
    case "release":
      return release(state, command.waitingSince);
    case "failTask":
      return failTask(state, command.reason);
    case "settleTurn":
      return settleTurn(state, command.host);
    case "reportExit":
      return reportExit(state, command.report);
    case "followUp":
      return followUp(state);
    case "beginAttempt":
      return beginAttempt(state, command.start);
    case "skipAttempt":
      return skipAttempt(state, command);
    case "timeOutRequest":
      return timeOutRequest(state, command.requestId);
    case "expireIntents":
      return expireIntents(state, command.intentIds);
    case "endAttempt":
      return endAttempt(state, command);
  }
}
