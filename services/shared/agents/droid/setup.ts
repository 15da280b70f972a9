import { placeholderKey } from "../profile/model-services.js";
import type { Setup, SetupContext } from "../profile/profile.js";

function route(baseUrl: string, model: string): Setup {
  const id = `custom:${model}`;
  const settings = {
    customModels: [{ id, model, baseUrl, apiKey: placeholderKey, provider: "generic-chat-completion-api" }],
    sessionDefaultSettings: { model: id },
    // By default every conversation is copied to Factory.
    cloudSessionSync: false,
  };
  return { files: { ".factory/settings.json": JSON.stringify(settings) }, model: id };
}

export function setup({ home, baseUrl, model, sandboxed }: SetupContext): Setup {
  const isPrivate = home?.kind === "private";
  return {
    env: {
      FACTORY_DROID_AUTO_UPDATE_ENABLED: "false",
      ...(isPrivate && { FACTORY_OTEL_ENABLED: "false" }),
      ...(sandboxed && { FACTORY_AIRGAP_ENABLED: "true" }),
    },
    forcedEnv: {
      ...(home && { FACTORY_HOME_OVERRIDE: home.path }),
      // It opens no session without some key of Factory's, even for a model of another service.
      ...(isPrivate && { FACTORY_API_KEY: placeholderKey }),
    },
    ...(isPrivate && baseUrl && model && route(baseUrl, model)),
  };
}
