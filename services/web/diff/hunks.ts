import { parsePatch, type StructuredPatchHunk, structuredPatch } from "diff";

export interface Line {
  kind: "added" | "removed" | "same";
  text: string;
  oldNumber?: number;
  newNumber?: number;
  /** It is the file's last, and has no newline. */
  lacksNewline?: boolean;
}

export interface Hunk {
  header: string;
  lines: Line[];
}

/** One file's part of a patch from git. */
export interface FilePatch {
  /** What git says beside the lines, such as "new file mode 100644". */
  notes: string[];
  /** Its path with git's escapes, if it needs any. */
  escapedPath?: string;
  hunks: Hunk[];
}

/** The files of a patch, in its order. No line of a hunk can look like a file's start: each has a sign. */
export function splitPatch(patch: string): FilePatch[] {
  const files: FilePatch[] = [];
  let deletedName: string | undefined;
  for (const section of patch === "" ? [] : patch.split(/(?<=\n)(?=diff --git )/)) {
    const hunksAt = section.indexOf("\n@@ ");
    const [name = "", ...head] = section.slice(0, hunksAt < 0 ? undefined : hunksAt).split("\n", 8);
    const notes = head.filter((line) => /^(new|old|deleted) (file )?mode /.test(line));
    const hunks = hunksAt < 0 ? [] : (parsePatch(section.slice(hunksAt + 1))[0]?.hunks ?? []).map(numbered);
    // A file that has become a link comes as a deletion and a creation. Two renames may share a name line too.
    const isSameFile = name === deletedName && notes[0]?.startsWith("new file");
    const earlier = (isSameFile ? files.pop() : undefined) ?? { notes: [], hunks: [] };
    const escapedPath = / "b\/((?:[^"\\]|\\.)*)"$/.exec(name)?.[1];
    files.push({ notes: [...earlier.notes, ...notes], escapedPath, hunks: [...earlier.hunks, ...hunks] });
    deletedName = notes[0]?.startsWith("deleted file") ? name : undefined;
  }
  return files;
}

/** Undefined if the texts differ too much to be compared at once. */
export function hunksBetween(oldText: string, newText: string): Hunk[] | undefined {
  return structuredPatch("", "", oldText, newText, "", "", { context: 3, timeout: 200 })?.hunks.map(numbered);
}

function numbered({ oldStart, oldLines, newStart, newLines, lines: signed }: StructuredPatchHunk): Hunk {
  const lines: Line[] = [];
  let oldNumber = oldStart;
  let newNumber = newStart;
  for (const line of signed) {
    const text = line.slice(1);
    if (line.startsWith("+")) lines.push({ kind: "added", text, newNumber: newNumber++ });
    else if (line.startsWith("-")) lines.push({ kind: "removed", text, oldNumber: oldNumber++ });
    else if (line.startsWith("\\")) Object.assign(lines.at(-1) ?? {}, { lacksNewline: true });
    else lines.push({ kind: "same", text, oldNumber: oldNumber++, newNumber: newNumber++ });
  }
  const range = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`;
  return { header: `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`, lines };
}

/** Lines side by side: each removed line faces the added line that follows in its place. */
export function pairsOf(lines: Line[]): [Line | undefined, Line | undefined][] {
  const pairs: [Line | undefined, Line | undefined][] = [];
  let unfaced = 0;
  for (const line of lines) {
    const facing = pairs[unfaced];
    if (line.kind === "removed") {
      pairs.push([line, undefined]);
    } else if (line.kind === "added" && facing) {
      facing[1] = line;
      unfaced++;
    } else {
      pairs.push([line.kind === "same" ? line : undefined, line]);
      unfaced = pairs.length;
    }
  }
  return pairs;
}
