import { gatewaySignIn } from "../profile/adapters.js";
import type { Setup, SetupContext } from "../profile/profile.js";

/** A home of the session's own has none of the user's opt-outs. */
export const ownConfig = `check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[otel]
metrics_exporter = "none"

[features]
plugins = false
apps = false
default_mode_request_user_input = true
`;

/** A launch's own `authenticate` must store no key. */
const privateConfig = `cli_auth_credentials_store = "ephemeral"\n${ownConfig}`;

export function setup({ home, baseUrl, model }: SetupContext): Setup {
  const isPrivate = home?.kind === "private";
  return {
    env: {
      NO_BROWSER: "1",
      // Over ACP it takes only a model that it lists, and keeps the effort of the model before.
      ...(model && { CODEX_CONFIG: JSON.stringify({ model }) }),
    },
    forcedEnv: {
      ...(home && { CODEX_HOME: home.path }),
      ...(baseUrl && !isPrivate && { CODEX_CONFIG: JSON.stringify({ openai_base_url: baseUrl, model }) }),
    },
    model,
    ...(isPrivate && { files: { "config.toml": privateConfig } }),
    ...(baseUrl && isPrivate && { authenticate: gatewaySignIn(baseUrl) }),
  };
}
