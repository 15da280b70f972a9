// The git folder of an agent in a sandbox. It borrows the repository's objects, and has refs and settings of its own.

import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { configText, withoutLogin } from "../../shared/git/config-text.js";
import { linesOf } from "../../shared/git/output.js";
import { resolvePath } from "../../shared/linux/real-paths.js";
import { seccompFilter } from "../../shared/linux/seccomp.js";
import { type Layout, layoutOf } from "../../shared/sandbox/layout.js";
import { disabledSuffix } from "../../shared/sandbox/repositories.js";
import { writeFileAs } from "../run-user/files.js";
import { runProgram } from "../run-user/programs.js";
import { refLinesOf } from "./agent-refs.js";
import { type Git, settingsOf } from "./git.js";
import { hooksPathOf } from "./hooks-note.js";
import type { Site } from "./site.js";

/** What decides how files become objects, and who commits. Other settings may hold a token. */
const sharedSettings =
  "^(user\\.(name|email)|core\\.(autocrlf|eol|filemode|symlinks|ignorecase|sparsecheckout(cone)?)|index\\.sparse|filter\\..*|remote\\..*\\.url)$";

/** `git` must not be in a folder that an agent has had. An agent's git folder that is there already stays. */
export async function prepareSandboxGit(git: Git, site: Site): Promise<void> {
  const { user } = site;
  const layout = layoutOf(resolvePath(site.workDir).real);
  const questions = ["--path-format=absolute", "--git-dir", "--git-common-dir", "--show-object-format"];
  const [ownDir = "", sharedDir = "", format = ""] = linesOf(await git.run(["rev-parse", ...questions]));
  const objects = await objectFoldersOf(git, sharedDir);
  const modules = [join(ownDir, "modules")].filter((folder) => existsSync(folder));
  const isNew = !existsSync(layout.gitDir);

  await runProgram(user, ["mkdir", "-p", "--", dirname(layout.ordinaryGitFile)]);
  await writeFiles(git, {
    [layout.ordinaryGitFile]: `gitdir: ${ownDir}\n`,
    [layout.gitFile]: `gitdir: ${layout.gitDir}\n`,
    [layout.borrowedList]: JSON.stringify([...objects, ...modules]),
    [layout.emptyFile]: "",
    [layout.seccompFile]: seccompFilter(),
  });
  if (isNew) await makeGitDir(git, layout, { ownDir, sharedDir, format, objects, branch: site.branch });
}

interface Origin {
  ownDir: string;
  sharedDir: string;
  format: string;
  objects: string[];
  branch: string;
}

const copying = `to=$1 own=$2 shared=$3 ignored=$4 pattern=$5
mkdir "$to/info"
for file in "$own/index" "$own"/sharedindex.* "$shared/shallow"; do test ! -f "$file" || cp -p -- "$file" "$to"; done
for file in "$own/info/sparse-checkout" "$shared/info/attributes"; do test ! -f "$file" || cp -- "$file" "$to/info"; done
for file in "$ignored" "$shared/info/exclude"; do test ! -f "$file" || cat -- "$file"; echo; done >"$to/info/exclude"
echo "$pattern" >>"$to/info/exclude"
cat >>"$to/config"`;

async function makeGitDir(git: Git, { gitDir, firstRefs }: Layout, origin: Origin): Promise<void> {
  const { ownDir, sharedDir, format, objects, branch } = origin;
  const init = [
    "init",
    "--quiet",
    "--bare",
    "--template=",
    `--object-format=${format}`,
    `--initial-branch=${branch}`,
  ];
  await git.run([...init, gitDir], { env: { GIT_DEFAULT_REF_FORMAT: "files" } });
  const [settings, ignored, refs] = await Promise.all([
    settingsFor(git),
    usersIgnoreFile(git),
    refsFor(git, branch),
  ]);
  const copy = [gitDir, ownDir, sharedDir, ignored, `.git${disabledSuffix}*`];
  await runProgram(git.user, ["sh", "-ec", copying, "sh", ...copy], { input: configText(settings) });
  await writeFiles(git, {
    [join(gitDir, "objects/info/alternates")]: objects.map((folder) => `${folder}\n`).join(""),
    [join(gitDir, "packed-refs")]: refs,
    [firstRefs]: refs,
  });
}

async function writeFiles({ user }: Git, files: Record<string, string | Buffer>): Promise<void> {
  await Promise.all(Object.entries(files).map(([path, content]) => writeFileAs(user, path, content)));
}

/** The repository may itself borrow from others. */
async function objectFoldersOf(git: Git, sharedDir: string): Promise<string[]> {
  const own = join(sharedDir, "objects");
  const counting = git.with({ settings: { "core.quotePath": "false" } });
  const report = existsSync(join(own, "info/alternates")) ? await counting.run(["count-objects", "-v"]) : "";
  const others = linesOf(report).flatMap((line) => /^alternate: (\/.*\/objects)$/.exec(line)?.[1] ?? []);
  return [own, ...others].map((folder) => resolvePath(folder).real);
}

async function settingsFor(git: Git): Promise<Record<string, string>> {
  const [shared, hooksPath] = await Promise.all([settingsOf(git, sharedSettings), hooksPathOf(git)]);
  const withoutLogins = Object.entries(shared).map(([name, value]) => [
    name,
    name.startsWith("remote.") ? withoutLogin(value) : value,
  ]);
  return {
    ...Object.fromEntries(withoutLogins),
    // Those of the checkout, such as Husky's. They run inside.
    ...(hooksPath && !isAbsolute(hooksPath) && { "core.hooksPath": hooksPath }),
    "core.bare": "false",
    "core.logAllRefUpdates": "true",
    "submodule.active": ".",
  };
}

async function usersIgnoreFile(git: Git): Promise<string> {
  const { XDG_CONFIG_HOME, HOME = "/" } = git.user.env();
  const configured = await git.ask(["config", "--type=path", "core.excludesFile"]);
  return configured ?? join(XDG_CONFIG_HOME || join(HOME, ".config"), "git/ignore");
}

/** The branches and tags as they are now, without those of other sessions. */
async function refsFor(git: Git, ownBranch: string): Promise<string> {
  const isShown = (line: string): boolean =>
    !line.includes(" refs/heads/jaah/") || line.endsWith(` refs/heads/${ownBranch}`);
  return (await refLinesOf(git))
    .filter(isShown)
    .map((line) => `${line}\n`)
    .join("");
}
