import { messageOf } from "../../shared/base/errors.js";
import { identityRoles, noIdentity } from "../landing/commits.js";
import { type ProgramEnd, runProgram } from "../landing/program.js";
import { type Finding, ok, warning } from "./finding.js";

/** The first with `merge-tree --write-tree`. */
const oldestVersion = "2.38";

/** Whether `land` could work in this folder. A run needs no git, so a lack is only a warning. */
export async function gitFinding(): Promise<Finding> {
  const git = (...args: string[]): Promise<ProgramEnd> =>
    runProgram("git", args, { cwd: ".", env: process.env });
  try {
    const version = (await git("--version")).stdout.toString().replace("git version", "").trim();
    if (version.localeCompare(oldestVersion, "en", { numeric: true }) < 0)
      return warning("git", `${version} is too old to land work; install git ${oldestVersion} or later`);
    for (const role of identityRoles) {
      if ((await git("var", role)).code !== 0) return warning("git", `no work can land, as ${noIdentity}`);
    }
    return ok("git", version);
  } catch (error) {
    return warning("git", `${messageOf(error)}; worktrees and landing need it`);
  }
}
