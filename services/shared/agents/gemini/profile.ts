import { geminiRoute, googleCloudVariables } from "../profile/model-services.js";
import type { Profile } from "../profile/profile.js";
import { abilities } from "./abilities.js";
import { login } from "./login.js";
import { geminiReader } from "./reader.js";
import { setup } from "./setup.js";

export const gemini: Profile = {
  name: "gemini",
  command: ["gemini", "--acp"],
  installCommand: "npm install -g @google/gemini-cli@0.72.0",
  agentInfoName: "gemini-cli",
  fullAccessModes: ["yolo"],
  askModes: ["default"],
  permission: "allow_always",
  forgetsRefusedPrompt: true,
  forgetsCancelledTurn: true,
  modelFlag: "--model",
  addDirFlag: "--include-directories",
  key: { delivery: "authenticate", methodId: "gemini-api-key", keyMeta: "api-key" },
  gateway: geminiRoute,
  login,
  loginVariables: [
    "GEMINI_CLI_HOME",
    "GEMINI_MODEL",
    "GOOGLE_GEMINI_BASE_URL",
    "GOOGLE_GENAI_USE_VERTEXAI",
    "GOOGLE_GENAI_USE_GCA",
    "GOOGLE_VERTEX_BASE_URL",
    ...googleCloudVariables,
  ],
  keyVariables: ["GEMINI_API_KEY"],
  placeholders: [],
  takes: ["images", "httpMcp", "sseMcp"],
  reports: { tokens: true, cost: false, subagents: false },
  abilities,
  reader: geminiReader,
  setup,
};
