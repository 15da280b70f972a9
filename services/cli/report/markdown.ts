// Untrusted text in markdown. Escapes would not do: a forge finds mentions and links in the text that it has
// rendered, and spares only code. So whatever is not plainly a word is set as code.
import { inert } from "../../shared/base/terminal-text.js";
import { fenceAround, ticksAround } from "../../shared/wording/quoting.js";
import { oneLine } from "../render/words.js";

const plainWord = /^[("'“]?[\p{L}\p{M}\p{N}]+(?:['’-][\p{L}\p{M}\p{N}]+)*[.,;:!?)"'”…]*$/u;

/** What GitHub makes a link to an issue or a commit. */
const reference = /GH-\d|[\da-f]{7}/i;

function isPlain(word: string, at: number): boolean {
  const startsList = at === 0 && /^\d+[.)]$/.test(word);
  return plainWord.test(word) && !reference.test(word) && !startsList;
}

/** One line as code. Not for a table's cell, which a `|` would end all the same. */
export function code(text: string): string {
  const line = oneLine(text);
  if (line === "") return "";
  const ticks = ticksAround(line, 1);
  const gap = line.includes("`") ? " " : "";
  return `${ticks}${gap}${line}${gap}${ticks}`;
}

/** The stop or comma after a name is no part of it. */
function codeInSentence(words: string): string {
  return /\p{L}[.,]$/u.test(words) ? code(words.slice(0, -1)) + words.slice(-1) : code(words);
}

/** One line that reads as it was written, and does nothing. */
export function prose(text: string): string {
  const runs: { plain: boolean; words: string[] }[] = [];
  for (const [at, word] of oneLine(text).split(" ").entries()) {
    const plain = isPlain(word, at);
    const last = runs.at(-1);
    if (last?.plain === plain) last.words.push(word);
    else runs.push({ plain, words: [word] });
  }
  return runs
    .map(({ plain, words }) => (plain ? words.join(" ") : codeInSentence(words.join(" "))))
    .join(" ");
}

/** Lines as a block of code. It must not be indented or quoted. */
export function fenced(lines: string[]): string[] {
  const text = inert(lines.join("\n")).trimEnd();
  if (text === "") return [];
  const fence = fenceAround(text);
  return [`${fence}text`, text, fence];
}

/** The blocks that there are, with a blank line after each. */
export function blocks(...all: (string | string[])[]): string[] {
  return all.flatMap((block) => (block.length === 0 ? [] : [block, ""].flat()));
}
