import { visibleCommand } from "../../shared/base/visible-text.js";
import { highlightLines, languageOf, type Token } from "../text/highlight.js";
import type { Hunk, Line } from "./hunks.js";

const known = new WeakMap<Line, Token[]>();

/** Lines are highlighted together, for the comments and strings that span them, but only when one is in view. */
const linesAtOnce = 400;

export function tokensOf(line: Line, hunk: Hunk, path: string): Token[] {
  if (!known.has(line)) {
    const start = Math.floor(hunk.lines.indexOf(line) / linesAtOnce) * linesAtOnce;
    highlight(hunk.lines.slice(start, start + linesAtOnce), path);
  }
  return known.get(line) ?? [];
}

function highlight(lines: Line[], path: string): void {
  // A carriage return shows only where it is a difference.
  const isCrlf = lines.every(({ text, lacksNewline }) => text.endsWith("\r") || lacksNewline);
  for (const other of ["added", "removed"]) {
    const side = lines.filter(({ kind }) => kind !== other);
    const code = side.map(({ text }) => visibleCommand(isCrlf ? text.replace(/\r$/, "") : text)).join("\n");
    const tokens = highlightLines(code, languageOf(path));
    for (const [at, line] of side.entries()) known.set(line, tokens[at] ?? []);
  }
}
