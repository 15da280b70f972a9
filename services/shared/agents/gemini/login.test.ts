import { expect, test } from "vitest";
import { login } from "./login.js";

test.each([
  [[".gemini/oauth_creds.json"], "oauth-personal"],
  [[".gemini/oauth_creds.json", ".gemini/.env"], "oauth-personal"],
  [[".gemini/.env"], "gemini-api-key"],
])("with %j in a sandbox, gemini signs in by %s", (present, selectedType) => {
  const settings = JSON.parse(login.settings(present)[".gemini/settings.json"]);
  expect(settings.security.auth).toEqual({ selectedType });
});
