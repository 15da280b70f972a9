import { at, isObject, numberAt, stringAt, type Unchecked } from "../../base/json.js";
import { genericReader, rawText } from "../generic/reader.js";
import { chunkText } from "../reading/content.js";
import type {
  Complaint,
  Delegation,
  FailureReason,
  KnownTool,
  Reader,
  Signs,
  Tokens,
  ToolFacts,
  Voice,
} from "../reading/reader.js";
import { countAt, standardTokens, tokensByModel } from "../reading/tokens.js";

export const codexReader: Reader = { tool, tokens, complaint, complaintInReply, signs, voice };

/** By `codexErrorInfo`. */
const errorInfos: ReadonlyMap<unknown, FailureReason> = new Map([
  ["usageLimitExceeded", "usage_limit"],
  ["rateLimitExceeded", "rate_limit"],
  ["unauthorized", "unauthenticated"],
  ["serverOverloaded", "server_error"],
  ["internalServerError", "server_error"],
  ["contextWindowExceeded", "request_refused"],
  ["badRequest", "request_refused"],
]);

/** By `activityKind`. */
const childStates: ReadonlyMap<unknown, Delegation["state"]> = new Map([
  ["started", "running"],
  ["completed", "completed"],
  ["interrupted", "failed"],
]);

function tool(frame: Unchecked, known: KnownTool): ToolFacts {
  const { rawInput, rawOutput } = frame;
  const facts = genericReader.tool(frame, known);
  const output = facts.output ?? rawText(at(rawOutput, "result")) ?? stringAt(rawOutput, "error", "message");
  if (at(frame, "_meta", "is_mcp_tool_call") !== true)
    return { ...facts, output, delegation: delegation(rawInput) };
  const name = ["server", "tool"].flatMap((key) => stringAt(rawInput, key) ?? []).join(".");
  const input = at(rawInput, "arguments");
  return { ...facts, output, kind: "other", name: name || facts.name, input, runsNoCommand: true };
}

function delegation(input: unknown): Delegation | undefined {
  const ref = stringAt(input, "agentThreadId");
  const state = childStates.get(at(input, "activityKind"));
  return ref && state ? { ref, state, title: stringAt(input, "agentPath")?.split("/").at(-1) } : undefined;
}

function tokens(result: unknown): Tokens[] {
  const models = tokensByModel(result, (counts) => ({
    input: countAt(counts, "inputTokens"),
    cacheWrite: countAt(counts, "cacheWriteInputTokens"),
    cacheRead: countAt(counts, "cachedInputTokens"),
    output: countAt(counts, "outputTokens"),
    reasoning: countAt(counts, "reasoningOutputTokens"),
  }));
  return models.length > 0 ? models : standardTokens(result);
}

function complaint(error: unknown): Complaint {
  return { ...genericReader.complaint(error), ...errorInfo(at(error, "data", "codexErrorInfo")) };
}

/** It is a word, or an object whose one member describes a failed HTTP call. */
function errorInfo(info: unknown): Partial<Complaint> {
  if (!isObject(info)) return { reason: errorInfos.get(info) };
  return { httpStatus: numberAt(Object.values(info)[0], "httpStatusCode"), fallback: "connection" };
}

/** A client that asks for `sessionFailure` gets it in place of an error. */
function complaintInReply(result: unknown): Complaint | undefined {
  const failure = at(result, "_meta", "jetbrains", "air", "sessionFailure");
  const message = stringAt(failure, "title");
  if (message === undefined) return undefined;
  return { message, fallback: at(failure, "category") === "limit" ? "usage_limit" : "server_error" };
}

function signs(update: Unchecked): Signs | undefined {
  const codex = at(update, "_meta", "codex");
  if (at(codex, "threadStatus", "type") === "systemError") return { failed: true };
  const error = at(codex, "error");
  const message = stringAt(error, "additionalDetails") ?? stringAt(error, "message");
  if (message === undefined) return undefined;
  return {
    failed: at(error, "willRetry") === false ? true : undefined,
    complaint: { message, ...errorInfo(at(error, "codexErrorInfo")) },
  };
}

/** The model's own words always have a `messageId`. */
function voice(chunk: Unchecked, turnFailed: boolean): Voice {
  if (stringAt(chunk, "messageId") !== undefined) return "model";
  if (turnFailed) return "error";
  return /^(Warning: |Config warning: |\*?Context compacted)/.test(chunkText(chunk)) ? "notice" : "model";
}
