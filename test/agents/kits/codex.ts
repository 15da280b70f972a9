import type { ToolCall } from "../../support/model/script.js";
import { type Kit, labelled, refusedRequest } from "../kit.js";

/** Codex gives the model most tools as functions of one JavaScript tool. */
const script = (name: string, input: unknown): ToolCall => [
  "exec",
  `text(await tools.${name}(${JSON.stringify(input)}))`,
];

const leave = { sandbox_permissions: "require_escalated", justification: "It must write." };

export const kit: Kit = {
  otherModel: { asked: "gpt-6.2-astra", called: "gpt-6.2-astra" },
  pricedModel: "gpt-6.2-astra",
  config: '[prices."gpt-6.2-astra"]\ninput = 1\noutput = 5\n',
  tools: {
    run: ({ run, unconfined }) => script("exec_command", { cmd: run, ...(unconfined && leave) }),
    read: ({ read }) => script("exec_command", { cmd: `cat ${read}` }),
    edit: ({ edit, from, to }) =>
      script("apply_patch", `*** Begin Patch\n*** Update File: ${edit}\n@@\n-${from}\n+${to}\n*** End Patch`),
    control: ({ control, input }) => script(`mcp__control__${control}`, input),
    delegate: ({ delegate }) => [
      "collaboration.spawn_agent",
      { task_name: "delegate", message: delegate, fork_turns: "none" },
    ],
    plan: ({ plan }) => script("update_plan", { plan: [{ step: plan, status: "pending" }] }),
    ask: ({ ask, options }) => [
      "request_user_input",
      { questions: [{ id: "choice", header: "Choice", question: ask, options: labelled(options) }] },
    ],
  },
  awaitChild: { act: { tool: "collaboration.wait_agent", input: {} } },
  // A reset that is given to the minute is exact when the limit happens to end on one.
  unsteady: { onKey: ["commands"], onLogin: ["usage", "usage_on_interrupt", "usage_limit"] },
  failures: {
    "refused-request": refusedRequest,
    "usage-limit": { steps: [{ limitForMs: 50_000 }], onLogin: true, error: { class: "usage_limit" } },
  },
  login: {
    files: (token) => ({
      "auth.json": JSON.stringify({ auth_mode: "apikey", OPENAI_API_KEY: token }),
      "config.toml": "[analytics]\nenabled = false\n[features]\nplugins = false\napps = false\n",
    }),
    history: "sessions",
  },
};
