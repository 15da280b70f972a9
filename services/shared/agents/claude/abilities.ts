import { budget, counted, loginSpillover, no, partly, sandbox, works } from "../profile/abilities.js";
import type { Abilities } from "../profile/profile.js";

export const abilities: Abilities = {
  account: {
    apiKey: works("The gateway adds the key."),
    login: works("The folder is its CLAUDE_CONFIG_DIR."),
  },
  home: partly("Its logs of MCP servers go to the user's `~/.cache`."),
  root: partly("It refuses full access to root, so it asks for each action and the host allows it."),
  add_dir: works(),
  commands: works(),
  failed_commands: works(),
  edits: partly("A diff has the changed part, not the whole file."),
  steer: works("A running command is moved to the background."),
  interrupt: works(),
  resume: works(),
  control_tools: works(),
  questions: works(),
  ask_before: works(),
  subagents: works(),
  usage: counted(
    works(
      "Reasoning is part of the output, with no count of its own. The call that writes a title is missed if it outlasts the last turn.",
    ),
  ),
  usage_of_subagents: counted(works()),
  usage_on_interrupt: counted(works()),
  usage_on_error: counted(no("The tokens of a turn that failed are not reported. Its cost is.")),
  usage_on_limit: counted(no("The tokens of that turn are not reported. Its cost is.")),
  cost: counted(works("Its own estimate, at list prices.")),
  budget,
  usage_limit: {
    apiKey: works(),
    login: works("On a session's first call the reset is known only to the minute."),
  },
  spillover: { apiKey: works(), login: loginSpillover("projects") },
  sandbox: sandbox(
    works("Only `.credentials.json` is inside, where its tools can read it. Anthropic's hosts are allowed."),
  ),
};
