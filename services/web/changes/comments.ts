// Comments on lines of a diff, and the one message that takes them to the agent.

import { fenceAround } from "../../shared/wording/quoting.js";
import type { Hunk, Line } from "../diff/hunks.js";

export interface Comment {
  path: string;
  /** The lines that it is about, as they were when it was written. It stands under the last. */
  lines: Line[];
  text: string;
}

export interface ReviewDraft {
  comments: Comment[];
  /** About the change as a whole. */
  note: string;
}

/** It has the text, so that a comment never moves to other code that has taken its line's number. */
export function lineKey(path: string, { kind, oldNumber, newNumber, text }: Line): string {
  return JSON.stringify([path, kind === "removed" ? -(oldNumber ?? 0) : newNumber, text]);
}

export const commentKey = ({ path, lines }: Comment): string => lineKey(path, lines.at(-1) as Line);

/** The lines of a hunk from one to another, in either order. */
export function linesBetween({ lines }: Hunk, one: Line, other: Line): Line[] {
  const places = [lines.indexOf(one), lines.indexOf(other)];
  return lines.slice(Math.min(...places), Math.max(...places) + 1);
}

export function linesInWords(lines: Line[]): string {
  const kept = lines.flatMap(({ newNumber }) => newNumber ?? []);
  const numbers = kept.length > 0 ? kept : lines.map(({ oldNumber }) => oldNumber);
  const range = numbers.length === 1 ? `line ${numbers[0]}` : `lines ${numbers[0]}-${numbers.at(-1)}`;
  return kept.length > 0 ? range : `removed ${range}`;
}

export const isWritten = ({ text }: Comment): boolean => text.trim() !== "";

const signs = { added: "+", removed: "-", same: " " };

function quoted({ path, lines, text }: Comment): string {
  const code = lines.map((line) => signs[line.kind] + line.text).join("\n");
  const fence = fenceAround(code);
  return `${path}, ${linesInWords(lines)}:\n${fence}diff\n${code}\n${fence}\n${text.trim()}`;
}

export function reviewMessage({ comments, note }: ReviewDraft): string {
  const start = ({ lines: [first] }: Comment): number => first?.newNumber ?? first?.oldNumber ?? 0;
  const written = comments
    .filter(isWritten)
    .sort((a, b) => a.path.localeCompare(b.path) || start(a) - start(b));
  const opening = note.trim() || (written.length > 0 ? "Please address these comments on your changes." : "");
  return [opening, ...written.map(quoted)].join("\n\n");
}
