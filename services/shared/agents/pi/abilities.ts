import { budget, counted, no, partly, sandbox, works } from "../profile/abilities.js";
import type { Abilities } from "../profile/profile.js";

export const abilities: Abilities = {
  account: {
    apiKey: works("The gateway adds the key, for any service with OpenAI's chat completions."),
    login: works("The folder is its PI_CODING_AGENT_DIR."),
  },
  home: partly(
    "Its adapter lists sessions in the user's `~/.pi`, and asks npm for the latest version at each start.",
  ),
  root: works(),
  add_dir: no("It has no way to take a further root, so such a run fails at its start."),
  commands: works(),
  failed_commands: works(),
  edits: partly(
    "An edit has no diff if its adapter reads the file only after pi has written it, as on a busy machine.",
  ),
  steer: partly("A steer waits for the turn to end, and is the next prompt."),
  interrupt: works(),
  resume: works(),
  control_tools: no("It takes no MCP servers, so the end of a good turn completes a task."),
  questions: no("It has no tool for asking, and takes none."),
  ask_before: no("It never asks, so such a run is refused."),
  subagents: no("It has none."),
  usage: counted(no("It reports no tokens.")),
  usage_of_subagents: no("It has no subagents."),
  usage_on_interrupt: counted(no("It reports no tokens.")),
  usage_on_error: counted(no("It reports no tokens.")),
  usage_on_limit: counted(no("It reports no tokens.")),
  cost: counted(no("It reports no cost.")),
  budget,
  usage_limit: { apiKey: works(), login: no("The turn fails, but it does not say why.") },
  spillover: { apiKey: works(), login: no("It does not say that it has met a limit.") },
  sandbox: sandbox(
    partly(
      "Only `auth.json` and `models.json` are inside, read-only. Name the model, and allow its service with `--allow-host`. A token that runs out cannot be stored again, so renew it outside.",
    ),
  ),
};
