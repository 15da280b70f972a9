import { gatewaySignIn } from "../profile/adapters.js";
import type { Setup, SetupContext } from "../profile/profile.js";

/** An `ask` rule outranks every `allow` rule of the user or the project. */
const askBeforeCommands = { settings: { permissions: { ask: ["Bash"] } } };

export function setup({ home, baseUrl, asking, model, maxCostUsd, sandboxed }: SetupContext): Setup {
  const options = {
    ...(asking && askBeforeCommands),
    ...(maxCostUsd !== undefined && { maxBudgetUsd: maxCostUsd }),
  };
  const isPrivate = home?.kind === "private";
  return {
    env: {
      DISABLE_AUTOUPDATER: "1",
      // A suggestion is a billed model call that nobody would read.
      CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "false",
      // A home of the session's own has none of the user's opt-outs.
      ...((isPrivate || sandboxed) && { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" }),
    },
    forcedEnv: {
      ...(home && { CLAUDE_CONFIG_DIR: home.path }),
      ...(baseUrl && !isPrivate && { ANTHROPIC_BASE_URL: baseUrl }),
      // The adapter swaps an id that it does not list for the alias that looks most like it.
      ...(model && { ANTHROPIC_MODEL: model, ANTHROPIC_CUSTOM_MODEL_OPTION: model }),
    },
    model,
    ...(baseUrl && isPrivate && { authenticate: gatewaySignIn(baseUrl) }),
    ...(Object.keys(options).length > 0 && { sessionMeta: { claudeCode: { options } } }),
  };
}
