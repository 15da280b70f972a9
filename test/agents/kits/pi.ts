import type { Kit } from "../kit.js";

export const kit: Kit = {
  model: "gpt-4.1",
  otherModel: { asked: "gpt-4.1-mini", called: "gpt-4.1-mini" },
  offline: { PI_OFFLINE: "1", npm_config_offline: "true" },
  tools: {
    run: ({ run }) => ["bash", { command: run }],
    read: ({ read }) => ["read", { path: read }],
    edit: ({ edit, from, to }) => ["edit", { path: edit, edits: [{ oldText: from, newText: to }] }],
  },
  reportedCalls: () => [],
  unsteady: { onKey: ["edits"] },
  framesLack: ["approval"],
  login: {
    hasAddress: true,
    files: (key, baseUrl) => ({
      "auth.json": JSON.stringify({ mock: { type: "api_key", key } }),
      "models.json": JSON.stringify({
        providers: { mock: { baseUrl, api: "openai-completions", models: [{ id: "gpt-4.1" }] } },
      }),
    }),
  },
};
