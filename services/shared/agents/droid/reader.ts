import { stringAt, type Unchecked } from "../../base/json.js";
import { genericReader } from "../generic/reader.js";
import { chunkText } from "../reading/content.js";
import { patchChange } from "../reading/patch.js";
import type { Complaint, KnownTool, Reader, ToolFacts, Voice } from "../reading/reader.js";

export const droidReader: Reader = { ...genericReader, tool, complaint, voice };

const patchTool = "ApplyPatch";

function tool(frame: Unchecked, known: KnownTool): ToolFacts {
  const facts = genericReader.tool(frame, known);
  const input = known.input ?? facts.input;
  const ref = stringAt(frame, "toolCallId") ?? "";
  const delegates = stringAt(input, "subagent_type") !== undefined;
  return {
    ...facts,
    // A title is a shortened command with its risk.
    commandTitle: undefined,
    output: facts.output ?? stringAt(frame, "rawOutput", "text"),
    delegation: delegates ? { ref, title: stringAt(input, "description"), state: "with_call" } : undefined,
    ...((known.name ?? facts.title) === patchTool && patched(input, facts)),
  };
}

/** It comes with the kind `other`, and with no path or diff. */
function patched(input: unknown, { ended }: ToolFacts): ToolFacts {
  const { paths, diffs } = patchChange(input);
  return { name: patchTool, kind: "edit", paths, diffs: ended === "completed" ? diffs : undefined };
}

/** Every error has the same title, which would hide the status at the start of its words. */
function complaint(error: unknown): Complaint {
  const common = genericReader.complaint(error);
  return { ...common, message: stringAt(error, "data") || common.message };
}

/** It gives a failed call's error as a message, whole in one chunk, ahead of the turn's own error. */
function voice(chunk: Unchecked): Voice {
  return /^Error: [45]\d\d\b/.test(chunkText(chunk)) ? "notice" : "model";
}
