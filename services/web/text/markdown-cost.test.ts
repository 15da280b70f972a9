import { expect, test } from "vitest";
import { isCheapMarkdown } from "./markdown-cost.js";

test.each([
  [
    "a long report",
    "## Done\n\n- **a** is `b`\n  - see [c](d)\n\n| x | y |\n|---|---|\n\n".repeat(100),
    true,
  ],
  ["nested lists", `${"- ".repeat(3000)}x`, false],
  ["nested quotes", `${">".repeat(50)}x`, false],
  ["unmatched stars", "*a ".repeat(8000) + "b* ".repeat(8000), false],
  ["brackets", "[".repeat(5000), false],
])("%s is parsed or not", (_, text, isCheap) => {
  expect(isCheapMarkdown(text)).toBe(isCheap);
});
