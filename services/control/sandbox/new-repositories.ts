// Git would run the settings of a repository that an agent has left, even at a `git status` in a folder above it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { limits } from "../../shared/base/limits.js";
import { fieldsOf, named, textOf } from "../../shared/git/output.js";
import { parentsOf, resolvePath } from "../../shared/linux/real-paths.js";
import { type AttemptRecord, layoutOf } from "../../shared/sandbox/layout.js";
import {
  bareTest,
  disabledSuffix,
  findArguments,
  isAnyOf,
  isBareHead,
  isClosedFolder,
  isDotGit,
} from "../../shared/sandbox/repositories.js";
import { writeFileAs } from "../run-user/files.js";
import { outputOf } from "../run-user/programs.js";
import type { RunUser } from "../run-user/run-user.js";
import { confinedUser } from "./confined-user.js";

/** The folder may have been made read-only, and the new name may be taken. */
const rename = `test "$1" != ./HEAD || ${bareTest} || exit 0
chmod u+w .; to=$1${disabledSuffix}
while test -e "$to" || test -L "$to"; do to=$to~; done
mv -T -- "$1" "$to"`;

/** A `.git` may hold further repositories, so those go first. */
const renameAll = `test -L "$1" || chmod -R u+rwX -- "$1"
find "$1" -depth \\( -iname .git -o -name HEAD \\) -execdir sh -c "$RENAME" sh {} \\; && ! test -e "$1" && ! test -L "$1"`;

type Finding = "known" | "disabled" | "failed";

function report(finding: Finding, suffix = ""): string[] {
  return ["-printf", `${finding}:%p${suffix}\\0`];
}

/** One pass with no list in between, so that no number or depth of repositories keeps one from being renamed. */
function branchesFor({ repositories, startedAt }: AttemptRecord): string[][] {
  const disable = [
    "(",
    "-execdir",
    "sh",
    "-c",
    'eval "$RENAME_ALL"',
    "sh",
    "{}",
    ";",
    ...report("disabled", disabledSuffix),
    "-o",
    ...report("failed"),
    ")",
  ];
  const isDisabled = ["(", "-name", `.git${disabledSuffix}`, "-o", "-name", `HEAD${disabledSuffix}`, ")"];
  return [
    [...isAnyOf(repositories), "-prune", ...report("known")],
    [...isDotGit, "-prune", ...disable],
    [...isBareHead, ...disable],
    // By a pass that a crash has cut short.
    [...isDisabled, "-newerct", `@${startedAt}`, ...report("disabled"), "-false"],
    // Git needs no right to list a folder, so an agent could hide a repository by closing one.
    [...isClosedFolder, "-exec", "chmod", "u+rx", "{}", ";", "-false"],
    [...isClosedFolder, "-prune"],
  ];
}

/** Renames each repository that the attempt did not start with, and gives notes. Nothing of the attempt may live. */
export async function disableNewRepositories(
  outside: RunUser,
  workDir: string,
  record: AttemptRecord,
): Promise<string[]> {
  const folders = record.folders.filter((folder) => existsSync(folder));
  if (folders.length === 0) return [];
  const mounts = folders.map((path) => ({ is: "write", path }) as const);
  const user = await confinedUser(outside, { workDir, mounts, untrusted: folders });
  const found = await findingsOf(user, findArguments(folders, branchesFor(record)));

  const present = new Set(found.known.map(textOf));
  const lost = record.repositories.map(({ path }) => path).filter((path) => !present.has(path));
  // A mount does not keep a file from being unlinked in another namespace, which an agent can make.
  const { tree, ordinaryGitFile } = layoutOf(resolvePath(workDir).real);
  if (found.isWhole && lost.includes(join(tree, ".git")) && existsSync(tree))
    await writeFileAs(
      user,
      join(tree, ".git"),
      await outside.readText(ordinaryGitFile, limits.shortFieldLength),
    );
  if (found.failed.length > 0) throw new Error(`${named(found.failed)} could not be renamed`);
  return notesOn(found.disabled, found.isWhole ? lost : []);
}

/** Paths in latin1. Past a bound the pass goes on, and its reports are not kept. */
async function findingsOf(
  user: RunUser,
  args: string[],
): Promise<Record<Finding, string[]> & { isWhole: boolean }> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  // Within its arguments `find` would fill in the `{}` of the scripts.
  const options = {
    env: { RENAME: rename, RENAME_ALL: renameAll },
    signal: AbortSignal.timeout(limits.gitMs),
  };
  for await (const chunk of outputOf(user, ["find", ...args], options)) {
    bytes += chunk.length;
    if (bytes <= limits.frameBytes) chunks.push(chunk);
  }
  const reports = fieldsOf(Buffer.concat(chunks), "latin1");
  const pathsOf = (finding: Finding): string[] =>
    reports.filter((text) => text.startsWith(`${finding}:`)).map((text) => text.slice(finding.length + 1));
  return {
    known: pathsOf("known"),
    disabled: pathsOf("disabled"),
    failed: pathsOf("failed"),
    isWhole: bytes <= limits.frameBytes,
  };
}

function notesOn(disabled: string[], lost: string[]): string[] {
  const all = new Set(disabled);
  const outermost = [...all].filter((path) => !parentsOf(path).some((parent) => all.has(parent))).sort();
  const notes: string[] = [];
  if (outermost.length > 0)
    notes.push(
      `disabled the repositories that the run made, as git would run their settings: ${named(outermost)}`,
    );
  if (lost.length > 0)
    notes.push(
      `these repositories were moved or replaced during the run: ${lost.slice(0, limits.namedCommands).join(", ")}`,
    );
  return notes;
}
