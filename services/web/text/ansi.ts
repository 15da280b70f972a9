// biome-ignore-all lint/suspicious/noControlCharactersInRegex: they are what this file reads
import Anser from "anser";
import { visibleProse } from "../../shared/base/visible-text.js";
import type { Token } from "./highlight.js";

/** Titles and links that a program addresses to a terminal. */
const terminalCommands = /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b\(B/g;

/** What a terminal would be left with: a progress bar draws over its line. */
export function settledLines(output: string): string[] {
  const lines = output.replace(terminalCommands, "").replace(/\n$/, "").split("\n");
  return lines.map((line) => line.split("\r").findLast((drawn) => drawn !== "") ?? "");
}

/** Output in the theme's colours. Backgrounds and exact colours are left out, since they can hide text. */
export function ansiTokens(output: string): Token[] {
  const pieces = Anser.ansiToJson(output, { use_classes: true, remove_empty: true });
  return pieces.map(({ content, fg, decorations }) => {
    const colour = /^ansi-(?:bright-)?(red|green|yellow|blue|magenta|cyan)$/.exec(fg ?? "")?.[1];
    const classes = [colour && `ansi-${colour}`, decorations.includes("bold") && "ansi-bold"];
    return { text: visibleProse(content), className: classes.filter(Boolean).join(" ") || undefined };
  });
}
