import { budget, counted, no, partly, sandbox, works } from "../profile/abilities.js";
import type { Abilities } from "../profile/profile.js";

export const abilities: Abilities = {
  account: {
    apiKey: works(
      "The gateway adds the key, for any service with OpenAI's chat completions. The default is Moonshot's.",
    ),
    login: works("The folder is its KIMI_CODE_HOME."),
  },
  home: works(),
  root: works(),
  add_dir: works(),
  commands: works("The output comes when the command has ended."),
  failed_commands: works(),
  edits: partly("A diff has the changed part, not the whole file."),
  steer: partly("A steer waits for the turn to end, and is the next prompt."),
  interrupt: works(),
  resume: works(),
  control_tools: works(),
  questions: partly("With full access it may not use its own tool for asking, and uses `input_request`."),
  ask_before: works(),
  subagents: partly("A subagent shows, but not what it does."),
  usage: counted(no("It reports no tokens.")),
  usage_of_subagents: counted(no("It reports no tokens.")),
  usage_on_interrupt: counted(no("It reports no tokens.")),
  usage_on_error: counted(no("It reports no tokens.")),
  usage_on_limit: counted(no("It reports no tokens.")),
  cost: counted(no("It reports no cost.")),
  budget,
  usage_limit: { apiKey: works(), login: no("It waits for a distant reset in silence. Set a timeout.") },
  spillover: { apiKey: works(), login: no("It does not say that it has met a limit.") },
  sandbox: sandbox(
    no("It needs its settings to find its token, and replaces that file at each refresh. Use a key account."),
  ),
};
