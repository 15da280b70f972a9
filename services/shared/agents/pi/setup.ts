import { placeholderKey } from "../profile/model-services.js";
import type { Setup, SetupContext } from "../profile/profile.js";

/** What the gateway is called in pi's settings. */
const provider = "jaah";

/**
 * Its adapter asks npm for the latest version, and has no switch. npm's look for its own update ignores `offline`.
 * npm reads a name in any case, so these are not the user's own, and its commands can lose them again.
 */
const npmOffline = { Npm_Config_Offline: "true", Npm_Config_Update_Notifier: "false" };

export const sandboxSettings = {
  quietStartup: true,
  shellCommandPrefix: `unset ${Object.keys(npmOffline).join(" ")}`,
};

function route(baseUrl: string, model: string, sandboxed?: boolean): Setup {
  const service = { baseUrl, api: "openai-completions", apiKey: placeholderKey, models: [{ id: model }] };
  const settings = {
    defaultProvider: provider,
    defaultModel: model,
    quietStartup: true,
    ...(sandboxed && sandboxSettings),
  };
  return {
    files: {
      "models.json": JSON.stringify({ providers: { [provider]: service } }),
      "settings.json": JSON.stringify(settings),
    },
    model: `${provider}/${model}`,
  };
}

export function setup({ home, baseUrl, model, sandboxed }: SetupContext): Setup {
  const isPrivate = home?.kind === "private";
  return {
    env: {
      PI_SKIP_VERSION_CHECK: "1",
      ...((isPrivate || sandboxed) && { PI_OFFLINE: "1" }),
      ...(home && sandboxed && npmOffline),
    },
    forcedEnv: { ...(home && { PI_CODING_AGENT_DIR: home.path }) },
    ...(isPrivate && baseUrl && model && route(baseUrl, model, sandboxed)),
  };
}
