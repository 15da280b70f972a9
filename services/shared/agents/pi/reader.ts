import type { Unchecked } from "../../base/json.js";
import { genericReader } from "../generic/reader.js";
import { chunkText } from "../reading/content.js";
import type { KnownTool, Reader, Signs, ToolFacts, Voice } from "../reading/reader.js";
import { unansweredSigns } from "../reading/unanswered.js";

export const piReader: Reader = { ...genericReader, tool, signs, voice };

const retry = /^Retrying( \(attempt \d+\/\d+, waiting \d+s\))?\.\.\.$/;

/** What the adapter says as if it were the model. Each comes whole in one chunk. */
const notices = [
  retry,
  // It says this also when it has given up.
  /^Retry finished, resuming\.$/,
  /^Context nearing limit, running automatic compaction\.\.\.$/,
  /^Automatic compaction finished; /,
  /^pi v\S+\n---\n/,
  /^New version available: v\S+ \(installed /,
];

function tool(frame: Unchecked, known: KnownTool): ToolFacts {
  const facts = genericReader.tool(frame, known);
  if ((facts.kind ?? known.kind) !== "execute") return facts;
  // The title is the command, which the model may still be writing while the call is pending.
  if (!facts.ended) return { ...facts, command: frame.status === "in_progress" ? facts.title : undefined };
  if (facts.ended === "completed") return facts;
  // The adapter gives every failure the code 1. The true one is in the words that pi adds for the model.
  const stated = /(?:\n\n)?Command exited with code (\d+)$/.exec(facts.outputDelta ?? "");
  if (stated === null) return { ...facts, exitCode: undefined };
  return { ...facts, exitCode: Number(stated[1]), outputDelta: facts.outputDelta?.slice(0, stated.index) };
}

const gaveUp = { message: "pi gave up retrying a model call. It does not say what the error was." };

/** A turn that failed ends like any other. A retry has succeeded only if the model then says or does something. */
function signs(update: Unchecked): Signs | undefined {
  if (update.sessionUpdate === "agent_message_chunk" && voice(update) === "notice")
    return retry.test(chunkText(update)) ? { failed: true, complaint: gaveUp } : undefined;
  const found = unansweredSigns(update);
  return found?.unanswered === false ? { ...found, failed: false } : found;
}

function voice(chunk: Unchecked): Voice {
  return notices.some((notice) => notice.test(chunkText(chunk))) ? "notice" : "model";
}
