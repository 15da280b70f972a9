import { at, stringAt, type Unchecked } from "../../base/json.js";
import { genericReader } from "../generic/reader.js";
import { chunkText } from "../reading/content.js";
import type { KnownTool, Reader, Signs, Tokens, ToolFacts, Voice } from "../reading/reader.js";
import {
  countAt,
  hasCounts,
  statedTokens,
  tokensByModel,
  withoutCache,
  withReasoning,
} from "../reading/tokens.js";
import { readShellReport } from "./shell-report.js";

export const geminiReader: Reader = { ...genericReader, tool, tokens, signs, voice };

function tool(frame: Unchecked, known: KnownTool): ToolFacts {
  const facts = genericReader.tool(frame, known);
  const id = stringAt(frame, "toolCallId") ?? "";
  const name = facts.name ?? nameInId(id);
  const isShell = name === "run_shell_command";
  if (name === "invoke_agent") {
    const delegation = { ref: id, title: facts.title, state: "with_call" } as const;
    return { ...facts, name, runsNoCommand: true, delegation };
  }
  if ((facts.kind ?? known.kind) !== "execute")
    return { ...facts, name, runsNoCommand: name === undefined ? undefined : !isShell };
  // A command that was stopped is reported as completed.
  const stopped = facts.ended && /^Command (was )?(automatically )?cancel/.test(facts.output ?? "");
  // A call opens with its folder and its purpose, which are no output.
  const describes = frame.sessionUpdate === "tool_call" && !facts.ended;
  const report = facts.ended && readShellReport(facts.output ?? "");
  return {
    ...facts,
    name,
    // The shell tool sends no input, and its title is the whole command.
    command: facts.command ?? (isShell ? facts.title : undefined),
    output: describes ? undefined : unpadded(report?.output ?? facts.output),
    exitCode: report?.exitCode,
    ended: stopped || report?.wasKilled ? "failed" : facts.ended,
  };
}

/** An id is the tool's name, two underscores and the call's own id, which may start with the name again. */
function nameInId(id: string): string | undefined {
  const twice = /^(.{1,256})__\1_/.exec(id)?.[1];
  return twice ?? (id.includes("__") ? id.split("__", 1)[0] : undefined);
}

/** Output comes from a terminal's screen, whose lines may be filled with spaces. */
function unpadded(output: string | undefined): string | undefined {
  return output?.replace(/(?<! ) +$/gm, "");
}

/** The figures by model lack the cache and the thoughts. So a turn with either is reported as one total. */
function tokens(result: unknown): Tokens[] {
  const total = withReasoning(withoutCache(statedTokens(result)));
  const models = tokensByModel(result, (counts) => ({
    input: countAt(counts, "input_tokens"),
    output: countAt(counts, "output_tokens"),
  }));
  if (!hasCounts(total)) return models;
  if (models.length <= 1) return [{ ...total, model: models[0]?.model }];
  return total.cacheRead || total.reasoning ? [total] : models;
}

/** After its last retry of an unusable answer, Gemini ends the turn as if all were well. */
function signs(update: Unchecked): Signs | undefined {
  switch (update.sessionUpdate) {
    case "agent_thought_chunk":
      return at(update, "_meta", "retry") === true ? { retry: "started" } : undefined;
    case "agent_message_chunk":
      return stringAt(update, "content", "text")?.trim() ? { retry: "answered" } : undefined;
    case "tool_call":
    case "tool_call_update":
      return { retry: "answered" };
    default:
      return undefined;
  }
}

function voice(chunk: Unchecked): Voice {
  return /^\[MODE_UPDATE\] \S+$/.test(chunkText(chunk)) ? "echo" : "model";
}
