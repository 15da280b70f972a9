import { at, listAt, numberAt, stringAt, type Unchecked } from "../../base/json.js";
import { genericReader } from "../generic/reader.js";
import { chunkText } from "../reading/content.js";
import type { KnownTool, Reader, Signs, ToolFacts, Voice } from "../reading/reader.js";

export const copilotReader: Reader = { ...genericReader, tool, tokensAreRunningTotal: true, signs, voice };

const errorPrefix = "Error: ";

/** How its own notices start. Each comes whole in one chunk, where a model's words come in small pieces. */
const noticeStart = /^(Error|Warning|Info): \S/;

function tool(frame: Unchecked, known: KnownTool): ToolFacts {
  const facts = genericReader.tool(frame, known);
  const exit = listAt(frame, "rawOutput", "contents").find((entry) => at(entry, "type") === "shell_exit");
  const input = known.input ?? facts.input;
  const ref = stringAt(frame, "toolCallId") ?? "";
  const delegates = stringAt(input, "agent_type") !== undefined && stringAt(input, "prompt") !== undefined;
  const output =
    facts.output ?? stringAt(frame, "rawOutput", "content") ?? stringAt(frame, "rawOutput", "message");
  return {
    ...facts,
    // The title is the model's description of the command.
    commandTitle: undefined,
    // A command that failed is reported as completed, and only this code tells.
    exitCode: numberAt(exit, "exitCode"),
    output: exit === undefined ? output : output?.replace(/\n?<shellId: [^\n<>]* exit code -?\d+>$/, ""),
    diffs:
      at(input, "file_text") === undefined
        ? facts.diffs
        : facts.diffs?.map(({ path, newText }) => ({ path, newText })),
    delegation: delegates ? { ref, title: facts.title, state: "with_call" } : undefined,
  };
}

/** A turn that failed ends like any other, after a chunk with the error. If more follows, it has not failed. */
function signs(update: Unchecked): Signs | undefined {
  if (update.sessionUpdate === "tool_call") return { failed: false };
  if (update.sessionUpdate !== "agent_message_chunk") return undefined;
  const text = chunkText(update);
  if (!noticeStart.test(text)) return { failed: false };
  if (!text.startsWith(errorPrefix)) return undefined;
  return { failed: true, complaint: { message: text.slice(errorPrefix.length) } };
}

function voice(chunk: Unchecked): Voice {
  return noticeStart.test(chunkText(chunk)) ? "notice" : "model";
}
