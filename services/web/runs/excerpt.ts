import { literalPattern } from "../text/pattern.js";

/** A search hit's line, around its first match. */
export interface Excerpt {
  before: string;
  /** As the run spells it. Empty if the line shows none of the words. */
  match: string;
  after: string;
}

/** So that a phone's line still has the match. */
const lengthBeforeMatch = 24;

const markdownMarks = /\*\*|`+|(?<=^| )(#{1,6}|\|[-:| ]*)(?= |$)/g;

/** Each letter keeps its place. */
const withoutAccents = (text: string): string =>
  text.replace(/[\u00c0-\u1fff]/g, (letter) => letter.normalize("NFD").charAt(0));

/** As in the search, case and accents do not matter, and punctuation only separates. */
export function excerptAround(text: string, words: string): Excerpt {
  const line = text.replace(markdownMarks, "").replace(/ +/g, " ").trim();
  const plain = withoutAccents(line);
  const wanted = withoutAccents(words);
  const closestFirst = [wanted, ...wanted.split(/\s+/), ...wanted.split(/[^\p{L}\p{N}]+/u)];
  for (const word of closestFirst.filter(Boolean)) {
    const at = plain.search(new RegExp(`(?<![a-z0-9])${literalPattern(word)}`, "i"));
    if (at < 0) continue;
    const end = at + word.length;
    return { before: endOf(line.slice(0, at)), match: line.slice(at, end), after: line.slice(end) };
  }
  return { before: line, match: "", after: "" };
}

function endOf(text: string): string {
  if (text.length <= lengthBeforeMatch) return text;
  return `…${[...text].slice(-lengthBeforeMatch).join("").replace(/^\S* /, "")}`;
}
