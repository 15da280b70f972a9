import { budget, counted, loginSpillover, no, partly, sandbox, works } from "../profile/abilities.js";
import type { Abilities } from "../profile/profile.js";

export const abilities: Abilities = {
  account: {
    apiKey: works(
      "The gateway adds the key, for any service with OpenAI's chat completions. It needs no GitHub login.",
    ),
    login: works("The folder is its COPILOT_HOME."),
  },
  home: partly("It unpacks itself into the user's `~/.cache`, and keeps a device id there."),
  root: works(),
  add_dir: partly("It may use the folder, but the model is not told of it."),
  commands: works(),
  failed_commands: works(),
  edits: partly("A diff has the changed part, not the whole file."),
  steer: partly("A steer waits for the turn to end, and is the next prompt."),
  interrupt: works(),
  resume: works(),
  control_tools: works(),
  questions: partly("It has no tool of its own for asking, and uses `input_request`."),
  ask_before: works(
    "But not for a command that the user has allowed for good in Copilot itself, unless the run is on a key.",
  ),
  subagents: partly("A subagent shows, but what it does counts as its parent's."),
  usage: counted(works()),
  usage_of_subagents: counted(works()),
  usage_on_interrupt: counted(works()),
  usage_on_error: counted(works()),
  usage_on_limit: counted(works()),
  cost: counted(no("It reports no cost.")),
  budget,
  usage_limit: works(),
  spillover: { apiKey: works(), login: loginSpillover("session-state") },
  sandbox: sandbox(no("Its token is in a keyring, or in a file of its settings. Use a key account.")),
};
