import { messageOf, reasonOf, refusal } from "../../shared/base/errors.js";
import type { RunFlags } from "./run-flags.js";

/** The flag that gives each field of a launch. */
const flagOfField: Record<string, keyof RunFlags> = {
  provider: "agent",
  worktree: "cwd",
  additional_dirs: "addDir",
  create_worktree: "worktree",
  session_id: "session",
  accounts: "account",
  ask_before: "askBefore",
  model: "model",
  effort: "effort",
  options: "option",
  env: "env",
  pass_env: "env",
  stall: "stall",
  base: "base",
  setup: "setup",
  setup_timeout: "setupTimeout",
  verify: "verify",
  verify_tries: "verifyTries",
  verify_timeout: "verifyTimeout",
  result_schema: "resultSchema",
  attach: "attach",
  attachments: "attach",
  release_after: "releaseAfter",
  "limits.work_timeout": "workTimeout",
  "limits.timeout": "timeout",
  "limits.idle": "idle",
  "limits.question_timeout": "questionTimeout",
  "limits.max_tokens": "maxTokens",
  "limits.max_cost_usd": "maxCost",
  "limits.memory": "memory",
  "limits.cpus": "cpus",
  "limits.max_processes": "maxProcesses",
};

/** A refused launch names its field first. Unless a launch file gave that field, this names the flag. */
export function namingFlag(flags: Partial<RunFlags>, error: unknown): unknown {
  if (reasonOf(error) !== "LAUNCH_INVALID") return error;

  function flagOf(field: string): string {
    const key = Object.hasOwn(flagOfField, field) ? flagOfField[field] : undefined;
    if (key === undefined || (flags.launch !== undefined && flags[key] === undefined)) return field;
    return `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  }

  return refusal("LAUNCH_INVALID", messageOf(error).replace(/(?<=^|^node \S+: )[\w.]+(?=: )/, flagOf));
}
