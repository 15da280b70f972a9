import type { FailureReason, Tokens } from "../../services/shared/agents/reading/reader.js";

/** Why a model call failed. */
export interface CallFailure {
  reason: FailureReason;
  /** The vendor's words without the key, or the gateway's own if no reply came. */
  message: string;
  /** When a usage limit lifts. Undefined unless the vendor named a time. */
  resetsAtMs?: number;
  window?: string;
}

/** A request for a model's answer, once it is over. A token count or a list of models is no such call. */
export interface ModelCall {
  request: {
    model?: string;
    /** It offers the model tools, as a call for a title does not. */
    hasTools: boolean;
    bytes: number;
  };
  /** Set if the model's service took the call, and so may bill it. */
  usage?: {
    /** Only what the reply stated, under the model that answered. */
    tokens: Tokens;
    /** What other models spent within the call, such as an advisor. It is no part of `tokens`. */
    otherModels?: Tokens[];
    /**
     * `whole` if the reply gave its final count, `cut` if it broke off before that, and `unstated` if it came to its
     * end with no count that could be read.
     */
    count: "whole" | "cut" | "unstated";
  };
  /** Unset for a call that succeeded, or that the agent itself gave up. */
  failure?: CallFailure;
  /** The agent hung up first, so the report may come during a later turn. */
  wasAbandoned?: true;
}

/** Whoever keeps the books of a gateway's calls. */
export interface CallWatcher {
  /** Asked before each model call goes out. A call that is not admitted is neither sent nor answered. */
  admit(): Promise<boolean>;
  /** Counts the turns. A call is reported with the one in which it went out. */
  turn(): number;
  /** Bytes of a model call have moved, either way, and were more than a keep-alive. */
  onProgress(): void;
  /** The agent has hung up on a call whose answer had not come in full. `onCall` follows, perhaps only after its turn. */
  onGivenUp(request: ModelCall["request"], turn: number): void;
  /**
   * Told once of each admitted call, before the agent can know that its reply is complete. With `withhold`, a
   * refusal of the model's service is not passed on, so the watcher must end the turn.
   */
  onCall(call: ModelCall, turn: number, durationMs: number): "pass" | "withhold";
}
