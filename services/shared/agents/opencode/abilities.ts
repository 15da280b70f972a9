import { budget, counted, no, partly, sandbox, works } from "../profile/abilities.js";
import type { Abilities } from "../profile/profile.js";

export const abilities: Abilities = {
  account: {
    apiKey: works("The gateway adds the key, for models on Anthropic's API only."),
    login: works("The folder is XDG_DATA_HOME, for its tools too."),
  },
  home: partly(
    "Conversations and logins are private. It still reads the user's settings, and logs to the user's home.",
  ),
  root: works(),
  add_dir: no("It has no way to take a further root, so such a run fails at its start."),
  commands: works(),
  failed_commands: works(),
  edits: partly("A diff has the changed part, not the whole file."),
  steer: partly("A steer waits for the turn to end, and is the next prompt."),
  interrupt: works(),
  resume: works(),
  control_tools: works(),
  questions: partly("It has no tool of its own for asking, and uses `input_request`."),
  ask_before: works(),
  subagents: partly("A subagent shows, but not what it does."),
  usage: counted(partly("Only a turn's last model call is reported, so a token budget is refused.")),
  usage_of_subagents: counted(no("A subagent's tokens and cost are not reported.")),
  usage_on_interrupt: counted(no("The tokens of an interrupted turn are not reported.")),
  usage_on_error: counted(no("The tokens of a turn that failed are not reported.")),
  usage_on_limit: counted(no("The tokens of a turn that met a usage limit are not reported.")),
  cost: counted(works("Its own estimate, at list prices.")),
  budget,
  usage_limit: { apiKey: works(), login: no("It waits for a distant reset in silence. Set a timeout.") },
  spillover: { apiKey: works(), login: no("Its conversations stay in the folder of one login.") },
  sandbox: sandbox(
    partly(
      "Only `opencode/auth.json` is inside, read-only, and its maker's host is allowed. Allow the host of any other service with `--allow-host`. A token that runs out cannot be stored again, so renew it outside.",
    ),
  ),
};
