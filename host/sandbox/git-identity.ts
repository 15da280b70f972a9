import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { limits } from "../../services/shared/base/limits.js";
import { configText, parseSettings } from "../../services/shared/git/config-text.js";

/** A .gitconfig with the user's name and address, and none of their other settings. */
export async function identityFile(git: string | undefined, env: Record<string, string>): Promise<string> {
  if (git === undefined) return "";
  const options = { cwd: "/", env, timeout: limits.childCommandMs } as const;
  const asking = promisify(execFile)(git, ["config", "-z", "--get-regexp", "^user\\.(name|email)$"], options);
  // Git fails if neither is set.
  return asking.then(
    ({ stdout }) => configText(parseSettings(stdout)),
    () => "",
  );
}
