import { budget, counted, no, partly, sandbox, works } from "../profile/abilities.js";
import type { Abilities } from "../profile/profile.js";

export const abilities: Abilities = {
  account: {
    apiKey: works("The gateway adds the key, for any service with OpenAI's chat completions."),
    login: works("The folder is its QWEN_HOME."),
  },
  home: works(),
  root: works(),
  add_dir: works(),
  commands: works(),
  failed_commands: works(),
  edits: works(),
  steer: partly("A steer waits for the turn to end, and is the next prompt."),
  interrupt: works(),
  resume: works(),
  control_tools: works("Without a key's private home, the model must first search for them."),
  questions: partly("Its own tool for asking is turned off, and it uses `input_request`."),
  ask_before: works("Except for commands that it takes for read-only, or that its settings allow."),
  subagents: works(),
  usage: counted(partly("Its calls for memories and suggestions are not reported.")),
  usage_of_subagents: counted(works()),
  usage_on_interrupt: counted(works()),
  usage_on_error: counted(works()),
  usage_on_limit: counted(no("It does not end a turn that meets a usage limit.")),
  cost: counted(no("It reports no cost.")),
  budget,
  usage_limit: { apiKey: works(), login: no("It waits for a distant reset in silence. Set `--stall`.") },
  spillover: { apiKey: works(), login: no("It never says that a login has met its limit.") },
  sandbox: sandbox(no("Its key is in the file of its settings. Use a key account.")),
};
