import { budget, counted, loginSpillover, no, partly, sandbox, works } from "../profile/abilities.js";
import type { Abilities } from "../profile/profile.js";

export const abilities: Abilities = {
  account: {
    apiKey: works(
      "The gateway adds the key, for any service with OpenAI's chat completions. Factory gets a placeholder, and still gets telemetry, which has no switch.",
    ),
    login: works("The folder is its FACTORY_HOME_OVERRIDE."),
  },
  home: works(),
  root: works(),
  add_dir: no("It has no way to take a further root, so such a run fails at its start."),
  commands: partly("It reports neither the output nor the exit code."),
  failed_commands: works(),
  edits: partly("A diff has the changed part, not the whole file."),
  steer: partly("A steer waits for the turn to end, and is the next prompt."),
  interrupt: works(),
  resume: works(),
  control_tools: works(),
  questions: partly("It has no tool of its own for asking, and uses `input_request`."),
  ask_before: works(),
  subagents: no("Its tool for them needs a daemon of its own, which did not start in any test."),
  usage: counted(no("It reports no tokens.")),
  usage_of_subagents: no("No subagent of its own has run."),
  usage_on_interrupt: counted(no("It reports no tokens.")),
  usage_on_error: counted(no("It reports no tokens.")),
  usage_on_limit: counted(no("It reports no tokens.")),
  cost: counted(no("It reports no cost.")),
  budget,
  usage_limit: works(),
  spillover: { apiKey: works(), login: loginSpillover(".factory/sessions") },
  sandbox: sandbox(
    no("Its token is in a keyring, or in a file that it replaces at each refresh. Use a key account."),
  ),
};
