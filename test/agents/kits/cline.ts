import { type Kit, wrongKey } from "../kit.js";

export const kit: Kit = {
  model: "gpt-4.1",
  otherModel: { asked: "gpt-4.1-mini", called: "gpt-4.1-mini" },
  offline: { CLINE_TELEMETRY_DISABLED: "1" },
  callsHome: ["data.cline.bot"],
  tools: {
    run: ({ run }) => ["run_commands", { commands: [run] }],
    read: ({ read }) => ["read_files", { files: [{ path: read }] }],
    edit: ({ edit, from, to }) => [
      "apply_patch",
      { input: `*** Begin Patch\n*** Update File: ${edit}\n@@\n-${from}\n+${to}\n*** End Patch` },
    ],
    delegate: ({ delegate }) => ["spawn_agent", { systemPrompt: "Help.", task: delegate }],
  },
  reportedCalls: () => [],
  failures: { "wrong-key": wrongKey },
  unsteady: { onLogin: ["usage_limit"] },
  login: {
    hasAddress: true,
    files(apiKey, baseUrl) {
      const settings = { provider: "cline", apiKey, baseUrl };
      const cline = { settings, updatedAt: new Date(0).toISOString(), tokenSource: "manual" };
      return { "data/settings/providers.json": JSON.stringify({ version: 1, providers: { cline } }) };
    },
    history: "data/sessions",
  },
};
