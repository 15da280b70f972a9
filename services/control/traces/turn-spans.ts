import {
  EventStatus,
  type TextItem,
  type TurnEnd,
  TurnOriginSchema,
  type TurnStart,
} from "../../../gen/jaah/runtime/v1/event_pb.js";
import { turnSpanId } from "../../shared/traces/trace-context.js";
import { endSpan, type Step, timeOf } from "./open-spans.js";
import { attemptSpanId } from "./session-trace.js";
import { nameIn, shortName } from "./span.js";
import { providerName } from "./usage-spans.js";

export function openTurn(step: Step, { prompt, origin }: TurnStart): void {
  const { open, event, trace, agent, content } = step;
  if (open.turn) endSpan(step, open.turn, { type: "_OTHER" });
  const parentId = attemptSpanId(trace, event.attempt);
  open.turnCount++;
  open.failure = undefined;
  open.lastTurnSpanId = turnSpanId(parentId, open.turnCount);
  open.turn = {
    id: open.lastTurnSpanId,
    parentId,
    name: `invoke_agent ${agent}`,
    isClient: true,
    startMs: timeOf(event),
    attributes: {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": agent,
      "gen_ai.provider.name": providerName(open.model, agent),
      "gen_ai.request.model": open.model,
      "gen_ai.input.messages": messages(content(prompt), { role: "user" }),
      "jaah.turn.id": event.turnId,
      "jaah.turn.origin": nameIn(TurnOriginSchema, origin),
    },
  };
}

/** A turn's output is the agent's own last message. */
export function noteReply({ open, event, content }: Step, { text, continued }: TextItem): void {
  const isWhole = event.status === EventStatus.COMPLETED && !continued;
  if (open.turn === undefined || !isWhole || event.subagentId !== undefined) return;
  const role = { role: "assistant", finish_reason: "stop" };
  open.turn.attributes["gen_ai.output.messages"] = messages(content(text), role);
}

export function endTurn(step: Step, turnEnd: TurnEnd): void {
  const { open, event } = step;
  if (open.turn === undefined) return;
  const stopReason = shortName(turnEnd.stopReason);
  open.turn.attributes["gen_ai.response.finish_reasons"] =
    stopReason === undefined ? undefined : [stopReason];
  const error = stopReason === "cancelled" ? { type: stopReason } : (open.failure ?? { type: "_OTHER" });
  endSpan(step, open.turn, event.status === EventStatus.COMPLETED ? undefined : error);
  open.turn = undefined;
}

/** One message in the conventions' schema, as JSON. */
function messages(text: string | undefined, fields: Record<string, string>): string | undefined {
  return text && JSON.stringify([{ ...fields, parts: [{ type: "text", content: text }] }]);
}
