import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Stage } from "../../support/real-agent.js";

export function filesUnder(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
}

/** What has gone since it was listed holds nothing. Any other failure to read is a failure of the search. */
function holds(path: string, text: string): boolean {
  try {
    return readFileSync(path).includes(text);
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return false;
    throw error;
  }
}

/** The files of a test that hold a text, apart from the account store and the installed programs. */
export function filesWith({ root, node, userHome }: Stage, text: string): string[] {
  const skipped = [join(node.home, "accounts"), join(userHome, ".nvm")];
  return filesUnder(root).filter(
    (path) => !skipped.some((folder) => path.startsWith(folder)) && holds(path, text),
  );
}

/** The names of the processes that have a text in their variables or arguments. */
export function processesWith({ sandbox }: Stage, text: string): string[] {
  return sandbox
    .processes()
    .filter(({ pid }) => holds(`/proc/${pid}/environ`, text) || holds(`/proc/${pid}/cmdline`, text))
    .map(({ comm }) => comm);
}
