import { adapterCapabilities } from "../profile/adapters.js";
import {
  anthropicRoute,
  awsVariables,
  googleCloudVariables,
  placeholderKey,
} from "../profile/model-services.js";
import type { Profile } from "../profile/profile.js";
import { abilities } from "./abilities.js";
import { claudeReader } from "./reader.js";
import { setup } from "./setup.js";

export const claude: Profile = {
  name: "claude",
  command: ["claude-agent-acp"],
  installCommand: "npm install -g @agentclientprotocol/claude-agent-acp@0.101.0  # needs Node 22 or later",
  agentInfoName: "@agentclientprotocol/claude-agent-acp",
  clientCapabilities: adapterCapabilities,
  // Claude does not offer this mode to root. It then asks, and the host allows.
  fullAccessModes: ["bypassPermissions"],
  askModes: ["default"],
  // "Always" writes a rule into the worktree's .claude/settings.local.json.
  permission: "allow_once",
  key: { delivery: "proxy" },
  gateway: anthropicRoute,
  // When its rename over the file fails, it writes in place.
  login: {
    files: [".credentials.json"],
    mayRefresh: true,
    hosts: ["api.anthropic.com", "platform.claude.com"],
  },
  loginVariables: [
    "CLAUDE_CONFIG_DIR",
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_MODEL",
    "ANTHROPIC_DEFAULT_HAIKU_MODEL",
    "ANTHROPIC_DEFAULT_OPUS_MODEL",
    "ANTHROPIC_DEFAULT_SONNET_MODEL",
    "ANTHROPIC_SMALL_FAST_MODEL",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_SKIP_BEDROCK_AUTH",
    "ANTHROPIC_BEDROCK_BASE_URL",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_SKIP_VERTEX_AUTH",
    "ANTHROPIC_VERTEX_BASE_URL",
    "ANTHROPIC_VERTEX_PROJECT_ID",
    "CLOUD_ML_REGION",
    "CLAUDE_CODE_USE_FOUNDRY",
    "ANTHROPIC_FOUNDRY_BASE_URL",
    "ANTHROPIC_FOUNDRY_RESOURCE",
    ...awsVariables,
    ...googleCloudVariables,
  ],
  keyVariables: ["CLAUDE_CODE_OAUTH_TOKEN"],
  placeholders: [placeholderKey],
  takes: ["images", "httpMcp", "sseMcp"],
  reports: { tokens: true, cost: true, subagents: true },
  abilities,
  reader: claudeReader,
  setup,
};
