import type { PlanEntry, SessionUpdate } from "@agentclientprotocol/sdk";
import { type Event, type Plan, TurnOrigin } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { Decision, RequestOrigin } from "../../../gen/jaah/runtime/v1/request_pb.js";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { createAssembler } from "../../shared/events/assembler.js";
import { isWarning } from "../../shared/events/warnings.js";
import { networkSentence } from "../../shared/sandbox/network-wording.js";
import { withoutSecrets } from "../secrets/redact.js";
import { endText, errorText, isQuietEnd, notice } from "./notices.js";
import { requestUpdates } from "./requests.js";
import { chunk, fenced } from "./text.js";
import { createEditorToolCalls } from "./tool-calls.js";
import { createUsageGauge } from "./usage.js";

/** Turns a session's events into ACP updates, the same way live and on a reload. It holds only what is open. */
export interface EditorTranscript {
  take(event: Event, live: boolean): SessionUpdate[];
  /** The editor was not sent the updates so far, so an open call is announced with its next news. */
  forgetShown(): void;
}

export interface EditorTranscriptOptions {
  takesForms: boolean;
  /** Whether the steer or the answer with this id was typed in this editor, which therefore shows it already. */
  isEcho(id: string): boolean;
  /** The session as it stood, for a transcript that does not get the log from its start. */
  joinedAt?: Session;
}

export function createEditorTranscript({
  takesForms,
  isEcho,
  joinedAt,
}: EditorTranscriptOptions): EditorTranscript {
  const calls = createEditorToolCalls();
  const usageUpdates = createUsageGauge(joinedAt);
  const texts = createAssembler({ maxTextLength: 0 });
  let lastError = "";
  const agent = { hasBegun: joinedAt !== undefined, canResume: joinedAt?.capabilities?.resume === true };

  function textUpdates(event: Event): SessionUpdate[] {
    const { itemId = "", subagentId, data } = event;
    const fresh = texts.add(event)?.fresh ?? "";
    // What a child says is not the agent's answer.
    const voice = data.case === "reasoning" || subagentId ? "agent_thought_chunk" : "agent_message_chunk";
    return fresh === "" ? [] : [chunk(voice, itemId, fresh)];
  }

  function take(event: Event, live: boolean): SessionUpdate[] {
    const { data, seq, subagentId } = event;
    const said = (text: string, intentId = ""): SessionUpdate[] =>
      live && isEcho(intentId) ? [] : [chunk("user_message_chunk", `event-${seq}`, text)];
    switch (data.case) {
      case "sessionStart":
        agent.canResume = data.value.capabilities?.resume === true;
        return [];
      case "turnStart":
        agent.hasBegun = true;
        lastError = "";
        // An answer shows with its question.
        return data.value.origin === TurnOrigin.ANSWER ? [] : said(data.value.prompt, data.value.intentId);
      case "userMessage":
        return said(data.value.text, data.value.intentId);
      case "assistantMessage":
      case "reasoning":
        return textUpdates(event);
      case "commandExecution":
      case "fileChange":
      case "toolCall":
      case "subagent":
      case "check":
        return calls.take(event, data.value);
      case "userInputRequest": {
        const { origin, toolCall, decision, requestId } = data.value;
        if (origin === RequestOrigin.PERMISSION)
          return decision ? [] : calls.setStatus(toolCall?.itemId, "pending");
        return requestUpdates(data.value, takesForms, live && isEcho(requestId));
      }
      case "approvalRequest": {
        const allowed = data.value.decidedBy === "operator" && data.value.decision === Decision.ACCEPT;
        return allowed ? calls.setStatus(data.value.toolCall?.itemId, "in_progress") : [];
      }
      case "network":
        return [notice(fenced(networkSentence(data.value)), `event-${seq}`)];
      case "plan":
        return subagentId ? [] : [planUpdate(data.value)];
      case "usage":
        return usageUpdates(event, data.value);
      case "error":
        if (!isWarning(data.value.reason)) lastError = data.value.message;
        return [notice(errorText(data.value), `event-${seq}`)];
      case "sessionEnd": {
        texts.add(event);
        const text = endText(data.value, lastError, agent.canResume || !agent.hasBegun);
        return [
          ...calls.failOpen(event),
          ...(!live && isQuietEnd(data.value) ? [] : [notice(text, `event-${seq}`)]),
        ];
      }
      case "unknownKind":
        return [notice("_An event of a newer kind, which the service could not read._", `event-${seq}`)];
      default:
        return [];
    }
  }

  return { take, forgetShown: calls.forgetShown };
}

function planUpdate({ entries }: Plan): SessionUpdate {
  const steps = entries.map(
    ({ content, priority, status }): PlanEntry => ({
      content: withoutSecrets(content),
      priority: priority === "high" || priority === "low" ? priority : "medium",
      status: status === "in_progress" || status === "completed" ? status : "pending",
    }),
  );
  return { sessionUpdate: "plan", entries: steps };
}
