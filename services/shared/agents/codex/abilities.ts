import { budget, counted, loginSpillover, no, partly, sandbox, works } from "../profile/abilities.js";
import type { Abilities } from "../profile/profile.js";

export const abilities: Abilities = {
  account: { apiKey: works("The gateway adds the key."), login: works("The folder is its CODEX_HOME.") },
  home: works(),
  root: works(),
  add_dir: works(),
  commands: partly(
    "The first line of a slow command's output may be missing, and so may parts of a very long one. A command that its sandbox stops may not show at all.",
  ),
  failed_commands: works(),
  edits: partly("A diff has the changed part, not the whole file."),
  steer: works(),
  interrupt: partly("The turn ends, but a running command goes on until the run is closed."),
  resume: works(),
  control_tools: works(),
  questions: works(),
  ask_before: partly(
    "It runs in its read-only sandbox, and asks only to leave that. A command that stays inside can change nothing.",
  ),
  subagents: works(),
  usage: counted(partly("The call that writes a session's title is not reported.")),
  usage_of_subagents: counted(no("A subagent's tokens are not reported.")),
  usage_on_interrupt: counted(partly("The model call whose command was cut off is sometimes missing.")),
  usage_on_error: counted(works("Except for a turn whose key was refused.")),
  usage_on_limit: counted(no("The tokens of that turn are not reported.")),
  cost: {
    apiKey: partly(
      "Its default model is newer than the list of prices. Give its price in config.toml, or a cost budget ends the run.",
    ),
    login: no("It reports no cost."),
  },
  budget,
  usage_limit: {
    apiKey: works(),
    login: partly(
      "A plan's reset is read from its message, to the minute. It waits out any other 429. Set a timeout.",
    ),
  },
  spillover: { apiKey: works(), login: loginSpillover("sessions") },
  sandbox: sandbox(
    works("Only `auth.json` is inside, where its tools can read it. OpenAI's hosts are allowed."),
  ),
};
