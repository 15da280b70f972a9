import {
  anthropicRoute,
  awsVariables,
  googleCloudVariables,
  placeholderKey,
} from "../profile/model-services.js";
import type { Profile } from "../profile/profile.js";
import { abilities } from "./abilities.js";
import { opencodeReader } from "./reader.js";
import { setup } from "./setup.js";

export const opencode: Profile = {
  name: "opencode",
  command: ["opencode", "acp"],
  installCommand: "npm install -g opencode-ai@1.19.5",
  agentInfoName: "OpenCode",
  // Whether this mode asks is a matter of configuration: see `setup`.
  fullAccessModes: ["build"],
  askModes: ["build"],
  // "Always" is a rule for the project, not for the session.
  permission: "allow_once",
  defaultEffort: "default",
  key: { delivery: "proxy" },
  gateway: anthropicRoute,
  // An entry of the type `wellknown` names an address, from which it takes settings and plugins.
  login: { files: ["opencode/auth.json"], mayRefresh: false, hosts: ["opencode.ai"] },
  loginVariables: ["OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", ...awsVariables, ...googleCloudVariables],
  keyVariables: ["OPENCODE_API_KEY"],
  placeholders: [placeholderKey],
  takes: ["images", "httpMcp", "sseMcp"],
  // Its token counts cover only the last model call of a turn, which no budget can rest on.
  reports: { tokens: false, cost: true, subagents: false },
  abilities,
  reader: opencodeReader,
  setup,
};
