import type { Complaint, Reader } from "../../services/shared/agents/reading/reader.js";
import { type Clock, timedOut, within } from "../../services/shared/base/clock.js";
import { formatDuration } from "../../services/shared/base/duration.js";
import { limits } from "../../services/shared/base/limits.js";
import { ask, type Peer } from "./peer.js";

export interface StepDetail {
  /** The agent's error, if it refused the step. */
  complaint?: Complaint;
  /** That error's JSON-RPC code. */
  code?: number;
  reason?: "handshake_timeout" | "agent_exit" | "setting_refused" | "sandbox_failed";
  /** The step was about the account's key. */
  signingIn?: boolean;
}

/** A step of the launch that failed. */
export class StepFailure extends Error {
  constructor(
    readonly step: string,
    problem: string,
    readonly detail: StepDetail = {},
  ) {
    super(problem);
  }
}

/** One call of the handshake. It gives the result, or throws a StepFailure. */
export type Step = (method: string, params: unknown) => Promise<unknown>;

export interface StepOptions {
  peer: Peer;
  clock: Clock;
  reader(): Reader;
  isOver(): boolean;
}

/** Steps with a deadline each. Once `isOver` says so, no further one is sent. */
export function stepsOn({ peer, clock, reader, isOver }: StepOptions): Step {
  return async (method, params) => {
    const failure = (problem: string, detail: StepDetail): StepFailure =>
      new StepFailure(method, problem, { ...detail, signingIn: method === "authenticate" });
    if (isOver()) throw failure("the agent exited before it was asked", { reason: "agent_exit" });
    const reply = await within(clock, limits.handshakeStepMs, ask(peer, method, params));
    if (reply === timedOut) {
      const problem = `the agent did not answer within ${formatDuration(limits.handshakeStepMs)}`;
      throw failure(problem, { reason: "handshake_timeout" });
    }
    if ("abandoned" in reply) throw failure("the agent exited before it answered", { reason: "agent_exit" });
    if ("error" in reply)
      throw failure(reply.error.message, {
        complaint: reader().complaint(reply.error),
        code: reply.error.code,
      });
    return reply.result;
  };
}
