import type { ContentBlock as AcpBlock } from "@agentclientprotocol/sdk";
import type { ContentBlock } from "../../gen/jaah/runtime/v1/intent_pb.js";
import type { AttemptTrace } from "../../gen/jaah/runtime/v1/runtime_service_pb.js";
import type { Reader } from "../../services/shared/agents/reading/reader.js";
import { stringAt } from "../../services/shared/base/json.js";
import type { Controls, TurnResult } from "../events/facts.js";
import type { OpenedSession } from "./handshake.js";
import { ask, type Peer } from "./peer.js";
import { sinceLastTurn } from "./running-total.js";
import { traceMeta } from "./trace-meta.js";
import { parseTurnResult } from "./turn-result.js";

/** What the host can say in an open session. Replies come by callback, in their order among the updates. */
export interface AgentSession extends OpenedSession {
  /** `turn` counts the attempt's turns from 1, those that were never sent included. */
  prompt(content: ContentBlock[], onEnd: (result: TurnResult) => void, turn: number): void;
  /** Offers a message to the running turn. */
  steer(content: ContentBlock[], onReply: (delivered: boolean) => void): void;
  controls(): Controls;
  /** It throws if the value is not then in force. */
  setOption(id: string, value: string): Promise<void>;
  cancelTurn(): void;
  close(): Promise<void>;
}

export function sessionOn(
  peer: Peer,
  reader: Reader,
  opened: OpenedSession,
  trace?: AttemptTrace,
): Omit<AgentSession, "controls" | "setOption"> {
  const { sessionRef: sessionId, advertised } = opened;
  const blocksOf = (content: ContentBlock[]): AcpBlock[] =>
    content.map((block) => toAcp(block, advertised.embeddedContext));
  const ofTurn = reader.tokensAreRunningTotal ? sinceLastTurn() : (result: TurnResult): TurnResult => result;

  return {
    ...opened,
    prompt(content, onEnd, turn): void {
      const params = { sessionId, prompt: blocksOf(content), _meta: traceMeta(trace, turn) };
      peer.call("session/prompt", params, (reply) => onEnd(ofTurn(parseTurnResult(reader, reply))));
    },
    steer(content, onReply): void {
      // Without `promptRequired`, an agent whose turn has just ended would start one that has no reply.
      const _meta = { steering: { idleBehavior: "promptRequired" } };
      peer.call("_session/steering", { sessionId, prompt: blocksOf(content), _meta }, (reply) => {
        const outcome = stringAt(reply, "result", "outcome");
        onReply(outcome === "injected" || outcome === "startedNewTurn");
      });
    },
    cancelTurn: () => peer.notify("session/cancel", { sessionId }),
    async close(): Promise<void> {
      if (advertised.close) await ask(peer, "session/close", { sessionId });
    },
  };
}

/** For an agent without `embeddedContext`, embedded text becomes plain text. */
function toAcp({ block }: ContentBlock, embeddedContext: boolean): AcpBlock {
  if (block.case === "image") {
    const { mimeType, data } = block.value;
    return { type: "image", mimeType, data: Buffer.from(data).toString("base64") };
  }
  if (block.case !== "resource") return { type: "text", text: block.value ?? "" };
  const { uri, name, text, mimeType } = block.value;
  if (text === undefined) return { type: "resource_link", uri, name: name || uri, mimeType };
  return embeddedContext
    ? { type: "resource", resource: { uri, text, mimeType } }
    : { type: "text", text: `${uri}:\n${text}` };
}
