import { create } from "@bufbuild/protobuf";
import { Cause, type ResourceUsage } from "../../gen/jaah/runtime/v1/event_pb.js";
import type { IntentAck } from "../../gen/jaah/runtime/v1/intent_pb.js";
import { type ExitReport, ExitReportSchema } from "../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { limits } from "../../services/shared/base/limits.js";
import type { AgentEnd } from "./agent-run.js";
import type { AttemptEnding } from "./state-types.js";

export interface AttemptResult {
  ending: AttemptEnding;
  /** Undefined if no agent was started. */
  agentEnd?: AgentEnd;
  acks: IntentAck[];
  skipped: number;
  workedMs: number;
  resources?: ResourceUsage;
  hasSurvivors?: boolean;
  /** What could not be stored. */
  losses: string[];
}

const largestUint32 = 2 ** 32 - 1;

export function exitReportOf(result: AttemptResult, protocolLevel: number): ExitReport {
  const { ending, agentEnd, acks, skipped, losses } = result;
  const { cause } = ending;
  const why = ending.message ?? (cause === Cause.AGENT_EXIT && agentEnd ? describeExit(agentEnd) : undefined);
  const unsent = agentEnd?.unsentIntentIds ?? [];
  const unsentNote = unsent.length > 0 ? `never reached the agent: ${unsent.join(", ")}` : undefined;
  const notes = unsentNote ? [unsentNote, ...losses] : losses;
  const takesNotes = protocolLevel >= 2;
  const sentences = [why && shortened(why), ...(takesNotes ? [] : notes)].filter(Boolean);
  return create(ExitReportSchema, {
    exitCode: agentEnd?.exitCode,
    signal: agentEnd?.signal,
    stderrTail: agentEnd?.stderrTail || undefined,
    cause,
    message: sentences.join("; ") || undefined,
    notes: takesNotes ? notes : [],
    acks,
    resources: result.resources,
    hasSurvivors: result.hasSurvivors,
    workMs: BigInt(Math.round(result.workedMs)),
    skippedUpdates: Math.min(skipped, largestUint32),
  });
}

/** Only an agent's own error is ever this long, and that has an event. */
function shortened(message: string): string {
  if (message.length <= limits.shortFieldLength) return message;
  return `${message.slice(0, limits.shortFieldLength).toWellFormed()}… [the error event has the rest]`;
}

function describeExit({ exitCode, signal }: AgentEnd): string {
  return signal ? `the agent was killed by ${signal}` : `the agent exited with code ${exitCode}`;
}
