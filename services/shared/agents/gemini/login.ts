import type { Login } from "../profile/profile.js";
import { privateSettings } from "./setup.js";

const googleSignIn = ".gemini/oauth_creds.json";

export const login: Login = {
  // The second has a key, or the Cloud project of a Google sign-in.
  files: [googleSignIn, ".gemini/.env"],
  // The first may also describe an external account, whose token comes from a command.
  mayRefresh: false,
  // Google's refresh token stays valid when it is used.
  hosts: ["cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "generativelanguage.googleapis.com"],
  settings(present: string[]): Record<string, string> {
    // Over ACP it looks for a Google sign-in only if its settings say so.
    const selectedType = present.includes(googleSignIn) ? "oauth-personal" : "gemini-api-key";
    return {
      ".gemini/settings.json": JSON.stringify({ ...privateSettings, security: { auth: { selectedType } } }),
    };
  },
};
