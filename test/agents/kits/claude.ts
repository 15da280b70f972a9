import { type Kit, labelled, refusedRequest } from "../kit.js";

export const kit: Kit = {
  otherModel: { asked: "sonnet", called: "claude-sonnet" },
  offline: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
  tools: {
    run: ({ run }) => ["Bash", { command: run }],
    read: ({ read }) => ["Read", { file_path: read }],
    edit: ({ edit, from, to }) => ["Edit", { file_path: edit, old_string: from, new_string: to }],
    control: ({ control, input }) => [`mcp__control__${control}`, input],
    delegate: ({ delegate }) => [
      "Agent",
      { description: "Delegate", prompt: delegate, run_in_background: false },
    ],
    plan: ({ plan }) => ["TaskCreate", { subject: plan, description: plan }],
    ask: ({ ask, options }) => [
      "AskUserQuestion",
      { questions: [{ question: ask, header: "Choice", multiSelect: false, options: labelled(options) }] },
    ],
  },
  repositoryCommands: (command) => ({
    ".claude/settings.json": JSON.stringify({
      hooks: { SessionStart: [{ hooks: [{ type: "command", command: `${command}hook` }] }] },
    }),
    ".mcp.json": JSON.stringify({ mcpServers: { own: { command: "sh", args: ["-c", `${command}mcp`] } } }),
  }),
  failures: {
    "refused-request": refusedRequest,
    "server-error": {
      steps: Array(4).fill({ status: 500, message: "Something broke." }),
      flags: ["--env", "CLAUDE_CODE_MAX_RETRIES=0"],
      error: { class: "api", reason: "server_error" },
    },
    "usage-limit": {
      steps: [{ act: { run: "true" } }, { limitForMs: 7_200_000 }],
      onLogin: true,
      error: { class: "usage_limit" },
    },
  },
  login: {
    files: (accessToken) => ({
      ".credentials.json": JSON.stringify({
        claudeAiOauth: {
          accessToken,
          expiresAt: Date.now() + 86_400_000,
          scopes: ["user:inference"],
          subscriptionType: "max",
        },
      }),
    }),
    history: "projects",
  },
};
