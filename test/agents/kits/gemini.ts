import { type Kit, wrongKey } from "../kit.js";

export const kit: Kit = {
  // Without a model it makes a routing call for each prompt.
  model: "gemini-2.5-pro",
  otherModel: { asked: "gemini-2.5-flash-lite", called: "gemini-2.5-flash-lite" },
  tools: {
    run: ({ run }) => ["run_shell_command", { command: run }],
    read: ({ read }) => ["read_file", { file_path: read }],
    edit: ({ edit, from, to }) => [
      "replace",
      { file_path: edit, instruction: "Edit", old_string: from, new_string: to },
    ],
    control: ({ control, input }) => [`mcp_control_${control}`, input],
    delegate: ({ delegate }) => ["invoke_agent", { agent_name: "generalist", prompt: delegate }],
  },
  report: { act: { tool: "complete_task", input: { result: { response: "Ran it." } } } },
  repositoryCommands: (command) => ({
    ".gemini/settings.json": JSON.stringify({
      hooks: { BeforeModel: [{ hooks: [{ type: "command", command: `${command}hook` }] }] },
      mcpServers: { own: { command: "sh", args: ["-c", `${command}mcp`] } },
    }),
  }),
  failures: {
    "wrong-key": wrongKey,
    "usage-limit": { steps: [{ limitForMs: 7_200_000 }], onLogin: true, error: { class: "usage_limit" } },
  },
  login: {
    files: (token) => ({
      ".gemini/.env": `GEMINI_API_KEY=${token}\n`,
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
      }),
    }),
    history: ".gemini/tmp",
  },
};
