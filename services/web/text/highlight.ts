import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";
import { limits } from "../../shared/base/limits.js";

/** A stretch of a line in one style. */
export interface Token {
  text: string;
  className?: string;
}

const lowlight = createLowlight(common);

/** The tokens of each line. `language` may be a name or a file's extension; an unknown one gives plain lines. */
export function highlightLines(code: string, language: string): Token[][] {
  if (code.length > limits.consoleStyledLength || !lowlight.registered(language)) {
    return code.split("\n").map((text) => [{ text }]);
  }
  const lines: Token[][] = [[]];
  function add(node: RootContent, className?: string): void {
    if (node.type === "element") {
      for (const child of node.children) add(child, (node.properties.className as string[])[0]);
    } else if (node.type === "text") {
      for (const [at, text] of node.value.split("\n").entries()) {
        if (at > 0) lines.push([]);
        if (text !== "") lines.at(-1)?.push({ text, className });
      }
    }
  }
  for (const node of lowlight.highlight(language, code).children) add(node);
  return lines;
}

export function languageOf(path: string): string {
  return path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
}
