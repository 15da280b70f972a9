import { expect, test } from "vitest";
import { excerptAround } from "./excerpt.js";

test.each([
  ["## Codes | --- | **Use** `WELCOME10` now", "welcome10", "Codes Use [WELCOME10] now"],
  ["one two three four five six seven eight nine", "nine", "…five six seven eight [nine]"],
  ["concat a Café", "cat cafe", "concat a [Café]"],
  ["tax in src/tax.ts", "src/tax.ts", "tax in [src/tax.ts]"],
  ["the tax file", "(tax", "the [tax] file"],
  ["nothing here", "else", "nothing here[]"],
])("%j, found by %j, reads %j", (text, words, shown) => {
  const { before, match, after } = excerptAround(text, words);
  expect(`${before}[${match}]${after}`).toBe(shown);
});
