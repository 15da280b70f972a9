import { adapterCapabilities } from "../profile/adapters.js";
import { openaiRoute } from "../profile/model-services.js";
import type { Profile } from "../profile/profile.js";
import { abilities } from "./abilities.js";
import { codexReader } from "./reader.js";
import { ownConfig, setup } from "./setup.js";

export const codex: Profile = {
  name: "codex",
  command: ["codex-acp"],
  installCommand: "npm install -g @agentclientprotocol/codex-acp@2.13.0",
  agentInfoName: "@agentclientprotocol/codex-acp",
  clientCapabilities: adapterCapabilities,
  fullAccessModes: ["agent-full-access"],
  // No mode asks before every command. In this one a command can write nothing and reach no network unless it asks.
  askModes: ["read-only"],
  // "Always" adds a rule to the home's execution policy.
  permission: "allow_once",
  key: { delivery: "proxy" },
  gateway: openaiRoute,
  login: {
    files: ["auth.json"],
    mayRefresh: true,
    hosts: ["chatgpt.com", "auth.openai.com", "api.openai.com"],
    settings: () => ({ "config.toml": ownConfig }),
  },
  loginVariables: ["CODEX_HOME", "OPENAI_BASE_URL", "OPENAI_ORGANIZATION", "OPENAI_PROJECT"],
  keyVariables: ["CODEX_API_KEY"],
  placeholders: [],
  takes: ["images", "httpMcp"],
  reports: { tokens: true, cost: false, subagents: true },
  abilities,
  reader: codexReader,
  setup,
};
