import { geminiRoute } from "../profile/model-services.js";
import type { Setup, SetupContext } from "../profile/profile.js";

export const privateSettings = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
};

export function setup({ home, baseUrl }: SetupContext): Setup {
  const isPrivate = home?.kind === "private";
  // With a key the address is always set, or a `.env` in the worktree could send the key elsewhere.
  const modelUrl = baseUrl ?? (isPrivate ? geminiRoute.baseUrl : undefined);
  return {
    // Only with this does it say how a command ended. Its other effect is a longer log on stderr.
    args: ["--debug"],
    // In a folder that it does not trust, Gemini refuses full access and silently starts no MCP server.
    env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
    forcedEnv: {
      // `authenticate` rewrites the settings of this home, and can delete its login.
      ...(home && { GEMINI_CLI_HOME: home.path }),
      ...(modelUrl && { GOOGLE_GEMINI_BASE_URL: modelUrl }),
    },
    ...(isPrivate && { files: { ".gemini/settings.json": JSON.stringify(privateSettings) } }),
  };
}
