import { budget, counted, loginSpillover, no, partly, works } from "../profile/abilities.js";
import type { Abilities } from "../profile/profile.js";

export const abilities: Abilities = {
  account: {
    apiKey: works("The gateway adds the key, for any service with OpenAI's chat completions."),
    login: works("The folder is its CLINE_DIR."),
  },
  home: works(),
  root: works(),
  add_dir: no("It has no way to take a further root, so such a run fails at its start."),
  commands: works("The output comes when the command has ended. Commands that start together are one item."),
  failed_commands: works(),
  edits: partly("A diff has the changed part, not the whole file."),
  steer: partly("A steer waits for the turn to end, and is the next prompt."),
  interrupt: works(),
  resume: works(),
  control_tools: no("It takes no MCP servers over ACP, so the end of a good turn completes a task."),
  questions: no("It has no tool for asking, and takes none."),
  ask_before: works("A subagent asks for nothing, so the start of one is asked about."),
  subagents: partly("A subagent shows, but what it does counts as its parent's."),
  usage: counted(no("It reports no tokens.")),
  usage_of_subagents: counted(no("It reports no tokens.")),
  usage_on_interrupt: counted(no("It reports no tokens.")),
  usage_on_error: counted(no("It reports no tokens.")),
  usage_on_limit: counted(no("It reports no tokens.")),
  cost: counted(no("It reports no cost.")),
  budget,
  usage_limit: {
    apiKey: works(),
    login: partly("It tells of a limit only after its retries, so the reset is some seconds late."),
  },
  spillover: { apiKey: works(), login: loginSpillover("data/sessions") },
  sandbox: {
    apiKey: partly(
      "It asks data.cline.bot for feature flags, and has no switch for that. The refusal does no harm.",
    ),
    login: no("It stores each new token in a file that also names addresses. Use a key account."),
  },
};
