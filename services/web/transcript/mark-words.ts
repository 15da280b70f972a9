import { literalPattern } from "../text/pattern.js";

/** Paints each place of the words in an element, without changing its nodes. Gives the first place. */
export function markWords(element: Element, words: string): Range | undefined {
  const ranges: Range[] = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const pattern = new RegExp(literalPattern(words), "gi");
  for (let node = walker.nextNode(); node && words !== ""; node = walker.nextNode()) {
    for (const match of node.textContent?.matchAll(pattern) ?? []) {
      const range = new Range();
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      ranges.push(range);
    }
  }
  CSS.highlights?.set("found", new Highlight(...ranges.slice(0, 1000)));
  return ranges[0];
}
