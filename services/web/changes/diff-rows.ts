import { type Hunk, type Line, pairsOf } from "../diff/hunks.js";
import type { ChangedFile } from "./load-diff.js";

export type Layout = "unified" | "split";

/** All files are one list of rows, of which only those in view are drawn. */
export type DiffRow = { file: ChangedFile } & (
  | { kind: "file" }
  | { kind: "note"; text: string }
  | { kind: "lines"; hunk: Hunk; cells: (Line | undefined)[] }
);

export function diffRows(files: ChangedFile[], layout: Layout, folded: ReadonlySet<string>): DiffRow[] {
  const rows: DiffRow[] = [];
  for (const file of files) {
    rows.push({ kind: "file", file });
    if (folded.has(file.stat.path)) continue;
    const note = noteOn(file);
    if (note) rows.push({ kind: "note", file, text: note });
    for (const hunk of file.patch?.hunks ?? []) {
      rows.push({ kind: "note", file, text: hunk.header });
      const lines = layout === "split" ? pairsOf(hunk.lines) : hunk.lines.map((line) => [line]);
      for (const cells of lines) rows.push({ kind: "lines", file, hunk, cells });
    }
  }
  return rows;
}

const modes: Record<string, string> = {
  "100644": "",
  "100755": "executable",
  "120000": "link",
  "160000": "submodule",
};

/** Such as "new", "deleted" or "new link". */
export function changeOf({ stat, patch }: ChangedFile): string {
  const words = (patch?.notes ?? []).flatMap((note) => {
    const mode = modes[note.slice(-6)] ?? "";
    if (note.startsWith("new file")) return `new ${mode}`.trim();
    if (note.startsWith("deleted")) return "deleted";
    return note.startsWith("new mode") ? `now ${mode || "not executable"}` : [];
  });
  return [...(stat.oldPath === undefined ? [] : ["renamed"]), ...words].join(", ");
}

function noteOn({ stat, patch }: ChangedFile): string | undefined {
  if (stat.binary) return "A binary file";
  if (patch === undefined) return "Not shown, since the diff is too large";
  return patch.hunks.length === 0 ? "No line has changed" : undefined;
}
