import { openaiRoute, placeholderKey } from "../profile/model-services.js";
import type { Profile } from "../profile/profile.js";
import { abilities } from "./abilities.js";
import { piReader } from "./reader.js";
import { sandboxSettings, setup } from "./setup.js";

export const pi: Profile = {
  name: "pi",
  command: ["pi-acp"],
  installCommand:
    "npm install -g pi-acp@0.0.34 @earendil-works/pi-coding-agent@1.10.0  # needs Node 22.19 or later",
  agentInfoName: "pi-acp",
  // Its modes are levels of thinking.
  fullAccessModes: [],
  askModes: [],
  neverAsks: true,
  permission: "allow_once",
  key: { delivery: "proxy" },
  gateway: openaiRoute,
  needsModel: true,
  // Both hold keys, and a key may be a command. It has no service of its own.
  login: {
    files: ["auth.json", "models.json"],
    mayRefresh: false,
    hosts: [],
    settings: () => ({ "settings.json": JSON.stringify(sandboxSettings) }),
  },
  loginVariables: ["PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR", "PI_ACP_PI_COMMAND"],
  // It has no key variable of its own, and reads those of the models' services.
  keyVariables: [],
  placeholders: [placeholderKey],
  takes: ["images"],
  mcpTools: "none",
  reports: { tokens: false, cost: false, subagents: false },
  abilities,
  reader: piReader,
  setup,
};
