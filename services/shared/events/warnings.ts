/** The reasons of `error` events about trouble that a run outlives. No turn or attempt fails of one. */
const warningReasons: ReadonlySet<string> = new Set([
  "approval_not_asked",
  "bad_frame",
  "events_refused",
  "key_check_incomplete",
  "key_in_env",
  "mcp_ignored",
  "no_allow_once",
  "option_refused",
  "out_of_memory",
  "process_limit",
  "spill_failed",
  "spill_unreadable",
  "subagent_failed",
  "too_many_controls",
  "too_many_destinations",
  "too_many_subagents",
  "too_many_tool_calls",
  "unsupported_request",
  "worktree_note",
]);

export function isWarning(reason: string): boolean {
  return warningReasons.has(reason);
}
