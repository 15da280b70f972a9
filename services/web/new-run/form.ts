// The form of a new run, the launch that it stands for, and the field that a refusal is about.
import type { MessageInitShape } from "@bufbuild/protobuf";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { type LaunchSchema, Supervision } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { OnDenied } from "../../../gen/jaah/runtime/v1/sandbox_pb.js";
import { parseDuration } from "../../shared/base/duration.js";
import { messageOf, reasonOf } from "../../shared/base/errors.js";

export const blankForm = {
  prompt: "",
  folder: "",
  agent: "",
  account: "",
  model: "",
  /** Unset until it is chosen: it then depends on whether the folder is in a repository. */
  worktree: undefined as boolean | undefined,
  sandbox: false,
  hosts: "",
  askForHosts: false,
  checks: "",
  gate: false,
  interactive: false,
  maxCost: "",
  maxTokens: "",
  timeout: "",
  labels: "",
};

export type Form = typeof blankForm;

export type FieldName = keyof Form;

/** By the name that a launch has for it. */
const fieldsOfKeys: Record<string, FieldName> = {
  prompt: "prompt",
  worktree: "folder",
  provider: "agent",
  argv: "agent",
  accounts: "account",
  model: "model",
  create_worktree: "worktree",
  sandbox: "sandbox",
  allow_host: "hosts",
  on_denied: "askForHosts",
  verify: "checks",
  gate: "gate",
  supervision: "interactive",
  "limits.max_cost_usd": "maxCost",
  "limits.max_tokens": "maxTokens",
  "limits.work_timeout": "timeout",
  labels: "labels",
};

const fieldsOfReasons: Record<string, FieldName> = {
  ACCOUNT_NOT_FOUND: "account",
  SANDBOX_UNAVAILABLE: "sandbox",
  SANDBOX_REQUIRED: "sandbox",
};

/** Undefined for a refusal that is about no field. */
export function refusedField(error: unknown): { field: FieldName; problem: string } | undefined {
  const message = messageOf(error);
  if (message.includes("not a git repository"))
    return { field: "folder", problem: "it is in no git repository. Choose another, or untick the worktree" };
  const [, key = "", problem = ""] = /^(?:node \S+: )?([a-z_.]+)(?:\[\d+\])?: (.*)/s.exec(message) ?? [];
  if (Object.hasOwn(fieldsOfKeys, key)) return { field: fieldsOfKeys[key] as FieldName, problem };
  const field = fieldsOfReasons[reasonOf(error) ?? ""];
  return field && { field, problem: message };
}

/** Reads a field that may be blank. It throws as the service would, with the launch's key first. */
function read<T>(key: string, text: string, parse: (text: string) => T): T | undefined {
  try {
    return text.trim() === "" ? undefined : parse(text.trim());
  } catch (error) {
    throw new Error(`${key}: ${messageOf(error)}`);
  }
}

function parseDollars(text: string): number {
  if (!/^\$?(\d+\.?\d*|\.\d+)$/.test(text)) throw new Error("give an amount in dollars, such as 2.50");
  const dollars = Number(text.replace("$", ""));
  if (!Number.isFinite(dollars)) throw new Error("that amount is too large");
  return dollars;
}

function parseCount(text: string): bigint {
  if (!/^(\d{1,15}|\d{1,3}(,\d{3}){1,4})$/.test(text)) throw new Error("give a whole number, such as 500000");
  return BigInt(text.replaceAll(",", ""));
}

const wordsOf = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);

function parseLabels(text: string): Record<string, string> {
  const pairs = wordsOf(text).map((word) => {
    const [, name, value] = /^([^=]+)=(.*)$/.exec(word) ?? [];
    if (name === undefined) throw new Error(`write ${JSON.stringify(word)} as NAME=VALUE`);
    return [name, value];
  });
  return Object.fromEntries(pairs);
}

export function launchOf(form: Form): MessageInitShape<typeof LaunchSchema> {
  const sandbox = {
    sandbox: true,
    allowHost: wordsOf(form.hosts),
    onDenied: form.askForHosts ? OnDenied.ASK : OnDenied.UNSPECIFIED,
  };
  return {
    prompt: form.prompt.trim() === "" ? "" : form.prompt,
    worktree: form.folder.trim(),
    provider: form.agent,
    accounts: form.account === "" ? [] : [form.account],
    model: form.model.trim(),
    createWorktree: form.worktree,
    ...(form.sandbox ? sandbox : {}),
    verify: form.checks.split(/\r?\n/).filter((line) => line.trim() !== ""),
    gate: form.gate,
    supervision: form.interactive ? Supervision.INTERACTIVE : Supervision.UNSPECIFIED,
    labels: read("labels", form.labels, parseLabels),
    limits: {
      maxCostUsd: read("limits.max_cost_usd", form.maxCost, parseDollars),
      maxTokens: read("limits.max_tokens", form.maxTokens, parseCount),
      workTimeout: read("limits.work_timeout", form.timeout, (text) => durationFromMs(parseDuration(text))),
    },
  };
}
