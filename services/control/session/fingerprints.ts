import { createHash } from "node:crypto";
import { type JsonObject, toBinary } from "@bufbuild/protobuf";
import { type Intent, IntentSchema } from "../../../gen/jaah/runtime/v1/intent_pb.js";
import { type Launch, LaunchSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type { Question } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { type Resumed, ResumedSchema } from "../../../gen/jaah/store/v1/records_pb.js";
import { isObject } from "../../shared/base/json.js";
import { toPlain } from "../../shared/base/plain/write.js";
import { withoutQuotedSummary } from "./rebase-request.js";

// A fingerprint tells a repeat from other content under the same id, with no need to keep that content.

function digest(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("base64");
}

/** An intent's fingerprint, and what it weighs. */
export function measureIntent(intent: Intent): { fingerprint: string; bytes: number } {
  const encoded = toBinary(IntentSchema, { ...intent, actor: "" });
  return { fingerprint: digest(encoded), bytes: encoded.length };
}

export function requestFingerprint({
  message,
  questions,
}: {
  message: string;
  questions: Question[];
}): string {
  return digest(JSON.stringify([message, ...questions.map(({ question }) => question)]));
}

export function resumeFingerprint(resumed: Resumed): string {
  const asked = {
    ...resumed,
    prompt: resumed.onto ? withoutQuotedSummary(resumed.prompt) : resumed.prompt,
    attempt: 0,
    afterSeq: 0n,
    ticket: 0n,
    allChanges: undefined,
    earlierChanges: undefined,
    callerEnv: {},
    hasNewWorktree: false,
    traceparent: "",
  };
  return digest(canonicalJson(toPlain(ResumedSchema, asked)));
}

/** It is stored in the first record, so the way in which it is made is part of the format. */
export function launchFingerprint(launch: Launch): string {
  const json = canonicalJson(toPlain(LaunchSchema, launch));
  return createHash("sha256").update(json).digest("hex");
}

/** It leaves out what is unset, so that a release with more keys still knows a repeat. */
function canonicalJson(plain: JsonObject): string {
  const given = Object.entries(plain).filter(([, value]) => !isUnset(value));
  return JSON.stringify(Object.fromEntries(given), withSortedKeys);
}

function isUnset(value: unknown): boolean {
  return !value || (typeof value === "object" && Object.keys(value).length === 0);
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (!isObject(value)) return value;
  // An MCP server had no `variables` in format 1.
  const isAbsent = ([name, item]: [string, unknown]): boolean =>
    item === null || (name === "variables" && Array.isArray(item) && item.length === 0);
  const entries = Object.entries(value).filter((entry) => !isAbsent(entry));
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}
