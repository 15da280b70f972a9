import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { placeholderKey } from "../profile/model-services.js";
import type { Setup, SetupContext, Variables } from "../profile/profile.js";

/**
 * OpenCode has no home variable but the XDG ones, which its tools need too. So a private home takes only
 * its conversations, and an empty list of logins hides the caller's.
 */
function homeVariables({ home }: SetupContext): Variables {
  if (home === undefined) return {};
  if (home.kind === "login") return { XDG_DATA_HOME: home.path };
  return { OPENCODE_DB: join(home.path, "opencode.db"), OPENCODE_AUTH_CONTENT: "{}" };
}

function routeVariables({ home, baseUrl }: SetupContext): Variables {
  if (baseUrl === undefined) return {};
  const isPrivate = home?.kind === "private";
  const options = {
    baseURL: `${baseUrl.replace(/\/$/, "")}/v1`,
    ...(isPrivate && { apiKey: placeholderKey }),
  };
  const config = {
    provider: { anthropic: { options } },
    ...(isPrivate && { enabled_providers: ["anthropic"], share: "disabled" }),
  };
  return { OPENCODE_CONFIG_CONTENT: JSON.stringify(config) };
}

/** It installs a package into the folder of its settings at each start. A variable would stop its tools' npm too. */
export function withoutPluginInstall(name: string): Setup["sandboxHomeFiles"] {
  return { [`.config/${name}/.npmrc`]: "offline=true\n" };
}

export function setup(context: SetupContext): Setup {
  return {
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      // OpenCode also serves HTTP on loopback, where any local user could otherwise drive it.
      OPENCODE_SERVER_PASSWORD: randomUUID(),
      ...(context.sandboxed && { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_LSP_DOWNLOAD: "1" }),
    },
    sandboxHomeFiles: withoutPluginInstall("opencode"),
    forcedEnv: {
      ...homeVariables(context),
      ...routeVariables(context),
      ...(context.asking && { OPENCODE_PERMISSION: JSON.stringify({ bash: "ask" }) }),
    },
  };
}
