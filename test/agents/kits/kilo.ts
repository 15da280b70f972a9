import { type Kit, wrongKey } from "../kit.js";
import { kit as opencode } from "./opencode.js";

/** A kilo.jsonc with the mock model as a service of the user's own. */
export function ownSettings(baseURL: string, apiKey?: string) {
  // It reports a cost only for a model whose limits it knows.
  const models = {
    "gpt-4.1": { cost: { input: 2, output: 8 }, limit: { context: 1_000_000, output: 32_000 } },
  };
  const mock = { npm: "@ai-sdk/openai-compatible", options: { baseURL, apiKey }, models };
  return { model: "mock/gpt-4.1", enabled_providers: ["mock"], provider: { mock } };
}

export const kit: Kit = {
  model: "gpt-4.1",
  otherModel: { asked: "gpt-4.1-mini", called: "gpt-4.1-mini" },
  offline: {
    KILO_TELEMETRY_LEVEL: "off",
    KILO_DISABLE_MODELS_FETCH: "1",
    KILO_DISABLE_LSP_DOWNLOAD: "1",
    KILO_DISABLE_DEFAULT_PLUGINS: "1",
    npm_config_offline: "true",
  },
  tools: opencode.tools,
  reportedCalls: (calls) => calls.slice(-1),
  failures: { "wrong-key": wrongKey },
  login: {
    hasAddress: true,
    copiesTokenTo: /\/kilo\.db(-wal)?$/,
    inRepository: (baseUrl) => ({ "kilo.jsonc": JSON.stringify(ownSettings(baseUrl)) }),
    files: (key, baseUrl) => ({
      "kilo/auth.json": JSON.stringify({ mock: { type: "api", key } }),
      // Its settings are in the user's home, which is beside the login's folder.
      "../user/.config/kilo/kilo.jsonc": JSON.stringify(ownSettings(baseUrl)),
    }),
  },
};
