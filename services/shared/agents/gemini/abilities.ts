import { budget, counted, loginSpillover, no, partly, sandbox, works } from "../profile/abilities.js";
import type { Abilities } from "../profile/profile.js";

export const abilities: Abilities = {
  account: {
    apiKey: works("It gets the key through `authenticate`, and holds it in memory."),
    login: works("The folder is its GEMINI_CLI_HOME."),
  },
  home: works(),
  root: works(),
  add_dir: works(),
  commands: works("The output comes when the command has ended."),
  failed_commands: works(),
  edits: works(),
  steer: partly("A steer waits for the turn to end, and is the next prompt."),
  interrupt: works("If it is waiting for its model just then, it forgets that turn."),
  resume: works(),
  control_tools: works(),
  questions: partly("It has no tool of its own for asking, and uses `input_request`."),
  ask_before: works("Except for commands that its own policy files allow."),
  subagents: partly("A subagent shows, but not what it does."),
  usage: counted(works()),
  usage_of_subagents: counted(no("A subagent's tokens are not reported.")),
  usage_on_interrupt: counted(no("The tokens of an interrupted turn are not reported.")),
  usage_on_error: counted(no("The tokens of a turn that failed are not reported.")),
  usage_on_limit: counted(no("The tokens of a turn that met a usage limit are not reported.")),
  cost: counted(no("It reports no cost.")),
  budget,
  usage_limit: works("The reset is read from a delay. A daily quota has none."),
  spillover: { apiKey: works(), login: loginSpillover(".gemini/tmp") },
  sandbox: sandbox(
    partly(
      "Only `.gemini/oauth_creds.json` and `.gemini/.env` are inside, read-only, and Google's hosts are allowed. A refreshed token is not stored.",
    ),
  ),
};
