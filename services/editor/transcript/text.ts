import type { SessionUpdate, ToolCallContent } from "@agentclientprotocol/sdk";
import { inert, visibleCommand, visibleProse } from "../../shared/base/terminal-text.js";
import { fenceAround } from "../../shared/wording/quoting.js";
import { withoutSecrets } from "../secrets/redact.js";

export type ChunkKind = "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";

export function chunk(sessionUpdate: ChunkKind, messageId: string, text: string): SessionUpdate {
  return { sessionUpdate, messageId, content: { type: "text", text } };
}

export function paragraph(text: string): ToolCallContent {
  return { type: "content", content: { type: "text", text } };
}

/** A program's output without its secrets. Colour codes go first, as they may part a name from its value. */
export function cleanOutput(output: string): string {
  return withoutSecrets(inert(output.replace(/\r\n?/g, "\n")));
}

/** A command without its secrets, and with an escape for each character that cannot be seen. */
export function shownCommand(command: string): string {
  return visibleCommand(withoutSecrets(command, { isCommand: true }));
}

/** The same for the words of a question. */
export function shownProse(text: string): string {
  return visibleProse(withoutSecrets(text));
}

/** Editors read text as Markdown. In a fence longer than any of its own, it stays as it is. */
export function fenced(text: string): string {
  const fence = fenceAround(text);
  return `${fence}\n${text.replace(/\n$/, "")}\n${fence}`;
}
