import type { CancelTimer, Clock } from "../../services/shared/base/clock.js";
import { limits } from "../../services/shared/base/limits.js";
import type { Normaliser } from "../events/normaliser.js";
import type { CallFailure, CallWatcher, ModelCall } from "../gateway/model-call.js";
import type { Budget } from "./budget.js";
import { trackWorkCalls } from "./work-calls.js";

export interface ModelCallsOptions {
  clock: Clock;
  normaliser: Pick<
    Normaliser,
    "modelCall" | "refusedCall" | "classify" | "expectLimit" | "failTurn" | "isRunningTool"
  >;
  budget: Pick<Budget, "admit" | "onUncountedCall">;
  /** A trace has a span for every call, so the log must have those that cost nothing too. */
  isTraced?: boolean;
  /** Whether a turn runs that has not been cancelled. */
  isWorking(): boolean;
  isOver(): boolean;
  onProgress(): void;
  /** The work has met a limit that no wait of the agent's will outlast. Its error is stored already. */
  onLimit(): void;
}

/** What the gateway's calls mean for the attempt: its usage, its budget, and how its turns came out. */
export interface ModelCalls extends CallWatcher {
  startTurn(): void;
  /** Whether a call waits for the budget's verdict, as it does while the service is away. */
  isHoldingCall(): boolean;
  /** Why the turn's last call for the work failed, if it did. */
  failure(): CallFailure | undefined;
}

const unanswered: CallFailure = {
  reason: "connection",
  message: "the model's service had not answered when the agent gave its call up",
};

export function watchModelCalls(options: ModelCallsOptions): ModelCalls {
  const { clock, normaliser, budget } = options;
  let work = trackWorkCalls();
  let heldCalls = 0;
  let inFlight = 0;
  let turn = 0;
  /** A lasting limit that some call has met, and after which the work has not gone on. */
  let limitMet: CallFailure | undefined;
  let cancelWait: CancelTimer | undefined;

  function isLastingLimit({ reason, resetsAtMs }: CallFailure): boolean {
    if (reason === "no_credit") return true;
    if (reason !== "usage_limit" && reason !== "rate_limit") return false;
    if (resetsAtMs === undefined) return reason === "usage_limit";
    return resetsAtMs - clock.now() > limits.proxyLimitAfterMs;
  }

  function endOnLimit(failure: CallFailure): void {
    if (!options.isWorking()) return;
    normaliser.failTurn(normaliser.classify(failure), failure.window);
    options.onLimit();
  }

  /** A call that looks like a side call was the work after all if the agent then does nothing but wait. */
  function endIfAgentWaits(): void {
    const failure = limitMet;
    cancelWait?.();
    if (failure === undefined || inFlight > 0 || !options.isWorking()) return;
    cancelWait = clock.after(limits.sideCallLimitMs, () => {
      if (normaliser.isRunningTool()) endIfAgentWaits();
      else endOnLimit(failure);
    });
  }

  return {
    async admit(): Promise<boolean> {
      cancelWait?.();
      heldCalls++;
      const admitted = (await budget.admit()) && !options.isOver();
      heldCalls--;
      options.onProgress();
      if (admitted) inFlight++;
      return admitted;
    },
    onProgress: options.onProgress,
    turn: () => turn,
    onCall(call: ModelCall, callsTurn: number, durationMs: number): "pass" | "withhold" {
      const { request, usage, failure } = call;
      inFlight--;
      const wasCutShort = call.wasAbandoned && usage?.count !== "whole";
      const end = { durationMs, failure: failure?.reason ?? (wasCutShort ? "abandoned" : undefined) };
      if (usage) {
        normaliser.modelCall(
          { ...usage.tokens, model: usage.tokens.model ?? request.model },
          usage.count,
          end,
        );
        for (const tokens of usage.otherModels ?? []) normaliser.modelCall(tokens, usage.count, end);
      } else if (options.isTraced) normaliser.refusedCall(request.model, end);
      // A reply that is junk says nothing of whether the service states its counts.
      if (usage?.count === "unstated" && failure?.reason !== "server_error") budget.onUncountedCall();
      // A call that an earlier turn gave up says nothing of this one.
      if (call.wasAbandoned && callsTurn !== turn) {
        endIfAgentWaits();
        return "pass";
      }

      const isWork = work.add(call);
      const workFailure = isWork ? failure : undefined;
      if (failure && isLastingLimit(failure)) limitMet = failure;
      else if (isWork) limitMet = undefined;
      if (workFailure && request.hasTools && isLastingLimit(workFailure) && options.isWorking()) {
        endOnLimit(workFailure);
        return "withhold";
      }
      if (workFailure) normaliser.expectLimit(normaliser.classify(workFailure), workFailure.window);
      endIfAgentWaits();
      return "pass";
    },
    onGivenUp(request: ModelCall["request"], callsTurn: number): void {
      if (callsTurn !== turn || !options.isWorking()) return;
      if (work.failure() === undefined) work.add({ request, failure: unanswered });
    },
    startTurn(): void {
      cancelWait?.();
      limitMet = undefined;
      turn++;
      work = trackWorkCalls();
    },
    isHoldingCall: (): boolean => heldCalls > 0,
    failure: (): CallFailure | undefined => work.failure(),
  };
}
