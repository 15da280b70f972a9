import { execFile } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { projectFiles } from "../scenes/project.js";

/** These outrank the user's own, which may have no name, or sign each commit. */
const settings: Record<string, string> = {
  "user.name": "Jaah demo",
  "user.email": "demo@jaah.invalid",
  "commit.gpgSign": "false",
  "merge.conflictStyle": "merge",
};

/** Makes the demo's project in a new folder, with a bare repository beside it to push to. */
export async function makeRepository(folder: string): Promise<void> {
  for (const [name, text] of Object.entries(projectFiles)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), text);
  }
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args: string[]): Promise<unknown> => promisify(execFile)("git", args, { cwd: folder, env });
  await git("init", "--initial-branch=main");
  for (const [key, value] of Object.entries(settings)) await git("config", key, value);
  await git("add", "--all");
  await git("commit", "--message=Open the shop");
  await git("clone", "--bare", ".", `${folder}.git`);
  await git("remote", "add", "origin", `${folder}.git`);
}
