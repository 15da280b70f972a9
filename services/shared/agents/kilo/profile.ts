import { opencodeReader } from "../opencode/reader.js";
import { openaiRoute, placeholderKey } from "../profile/model-services.js";
import type { Profile } from "../profile/profile.js";
import { abilities } from "./abilities.js";
import { setup } from "./setup.js";

export const kilo: Profile = {
  name: "kilo",
  command: ["kilo", "acp"],
  installCommand: "npm install -g @kilocode/cli@7.7.7",
  agentInfoName: "Kilo",
  // Whether this mode asks is a matter of configuration: see `setup`.
  fullAccessModes: ["code"],
  askModes: ["code"],
  // "Always" is written to the user's own kilo.jsonc.
  permission: "allow_once",
  key: { delivery: "proxy" },
  gateway: openaiRoute,
  needsModel: true,
  // An entry of the type `wellknown` names an address, from which it takes settings and plugins.
  login: { files: ["kilo/auth.json"], mayRefresh: false, hosts: ["api.kilo.ai"] },
  loginVariables: ["KILO_CONFIG", "KILO_CONFIG_DIR", "KILO_DB", "KILO_API_URL", "KILO_ORG_ID"],
  keyVariables: ["KILO_API_KEY"],
  placeholders: [placeholderKey],
  takes: ["images", "httpMcp", "sseMcp"],
  // Its token counts cover only the last model call of a turn, which no budget can rest on.
  reports: { tokens: false, cost: true, subagents: false },
  abilities,
  // Kilo is a fork of OpenCode, and its frames are the same.
  reader: opencodeReader,
  setup,
};
